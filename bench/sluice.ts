import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Rule } from '#contracts/covenant';
import type { TenantFile } from '#contracts/tenant-file';
import { packageFile } from '#infra/package-file';
import { connect } from '../clients/cli/connection.ts';
import { verifyEvidence } from '../services/evidence/verify/index.ts';

export interface Sluice {
  url: string;
  /** Returns the token of an agent in a run of that tenant. */
  addTenant(tenant: string, upstreamUrl: string): Promise<string>;
  /** Verifies every ledger, and returns how many effects they admitted. */
  audit(): Promise<number>;
  stop(): Promise<void>;
}

/** Twenty rules with argument conditions, of which three name the tool that is called, and one limit. */
function tenantFile(tenant: string, baseUrl: string): TenantFile {
  const others = Array.from(
    { length: 17 },
    (_, index): Rule => ({ allow: `shop.other-${index}`, when: { 'args.amount': { lte: index } } }),
  );
  const input = {
    type: 'object',
    properties: { amount: { type: 'number' }, to: { type: 'string' } },
    required: ['amount', 'to'],
  };
  return {
    tenant,
    connectors: { shop: { kind: 'http', baseUrl, tools: { refund: { path: '/refunds', input } } } },
    covenant: {
      rules: [
        ...others,
        {
          id: 'refunds',
          allow: 'shop.refund',
          when: { 'args.amount': { gt: 0, lte: 100 }, 'args.currency': { in: ['EUR', 'USD'] } },
        },
        { id: 'large', ask: 'shop.refund', when: { 'args.amount': { gt: 1000 } } },
        { id: 'huge', deny: 'shop.refund', when: { 'args.amount': { gt: 5000 } } },
      ],
      limits: [{ id: 'daily', per: 'tenant', tool: 'shop.refund', sum: 'args.amount', window: '1d', max: 1e12 }],
    },
  };
}

/** The built `sluice up`, in a process of its own. */
export async function startSluice(env: Record<string, string>): Promise<Sluice> {
  const data = await mkdtemp(join(tmpdir(), 'sluice-bench-'));
  const nodeFlags = process.env.SLUICE_BENCH_NODE_FLAGS?.split(' ') ?? [];
  const child = spawn(
    process.execPath,
    [...nodeFlags, packageFile('dist/cli.js'), 'up', '--data', data, '--port', '0'],
    {
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const exited = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) if (line.includes('ready')) break;
  const operator = await connect({ data });

  return {
    url: operator.options.url,
    async addTenant(tenant, upstreamUrl) {
      await operator.call('applyTenant', { params: { tenant }, body: tenantFile(tenant, upstreamUrl) });
      return (
        await operator
          .with({ tenant })
          .call('openRun', { body: { request: 'Refund customer@example.com for order 1042.' } })
      ).token;
    },
    async audit() {
      let admitted = 0;
      for (const { tenant } of (await operator.call('listTenants')).items) {
        const client = operator.with({ tenant });
        const { key } = await client.call('getCheckpoint');
        const result = await verifyEvidence((await client.send('exportEvidence')).body as AsyncIterable<Uint8Array>, {
          key,
        });
        if (!result.sound) throw new Error(`The ledger of ${tenant} is not sound: ${result.fault}`);
        admitted += result.counts.admitted;
      }
      return admitted;
    },
    async stop() {
      child.kill();
      await exited;
      await rm(data, { recursive: true });
    },
  };
}
