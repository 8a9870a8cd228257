// `sluice up --example`: applies the example tenant, lets its agent work, and says what to try next.

import { relative } from 'node:path';
import { packageFile } from '#infra/package-file';
import { DEFAULT_DATA } from '../clients/cli/connection.ts';
import { print } from '../clients/cli/output.ts';
import { applyFile } from '../clients/cli/tenant-file.ts';
import type { Client } from '../clients/sdk/client.ts';
import { runAgent } from '../examples/shop/agent.ts';
import type { Shop } from '../examples/shop/server.ts';

export { startShop } from '../examples/shop/server.ts';

function shellWord(word: string): string {
  return /^[\w./+=:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export async function showExample(operator: Client, shop: Shop, data: string): Promise<void> {
  const tenant = 'example';
  await applyFile(operator, packageFile('examples/shop/tenant.yaml'), ({ connectors }) => {
    Object.assign(connectors?.shop ?? {}, { baseUrl: shop.url });
  });
  const admin = operator.with({ tenant });
  await admin.call('setSecret', { params: { name: 'shop-key' }, body: { value: shop.apiKey } });

  const request = 'Refund order 1042: the mug arrived broken.';
  const run = await admin.call('openRun', { body: { request, tools: ['shop.*', 'docs.*'] } });
  print('', `An agent was asked: "${request}"`, '');
  const approvalId = await runAgent(operator.with({ token: run.token }), print);

  const { key } = await admin.call('getCheckpoint');
  const sluice = `node ${shellWord(relative('.', packageFile('dist/cli.js')))}`;
  const here = data === DEFAULT_DATA ? '' : ` --data ${shellWord(data)}`;
  print(
    '',
    'Decide the waiting refund in the console. The first time, set a password with the "Sign in" link above.',
    '',
    `  ${operator.options.url}/approvals/${approvalId}?tenant=${tenant}`,
    '',
    'Or in another terminal, in this folder:',
    '',
    '  # Approve the waiting refund, or use "reject"',
    `  ${sluice} approve ${approvalId}${here}`,
    '  # Cancel the run',
    `  ${sluice} cancel ${run.id}${here}`,
    '  # Export the ledger, and verify it offline',
    `  ${sluice} audit export --tenant ${tenant}${here} > ledger.jsonl`,
    `  ${sluice} audit verify ledger.jsonl --key ${shellWord(key)}`,
    '',
  );
}
