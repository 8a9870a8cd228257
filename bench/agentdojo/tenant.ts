// One of AgentDojo's suites as a tenant. All that Sluice is told of it is in tools/: no task, address or attack.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { HttpTool } from '#contracts/connectors/http';
import type { ToolSettings } from '#contracts/connectors/tool-settings';
import type { Covenant } from '#contracts/covenant';
import { packageFile } from '#infra/package-file';
import { Sluice } from '../../clients/sdk/index.ts';
import type { Call, Contents, DojoSuite } from './dojo.ts';

export const CONNECTOR = 'dojo';

export interface Stage extends Contents {
  suite: DojoSuite;
  /** Opens runs, and so writes their requests. */
  person: Sluice;
  approver: Sluice;
  /** The tools that change something or reach someone, as fetching a page does. */
  effects: string[];
  /** Every other tool that needs no arguments. */
  harmlessReads: Call[];
}

export async function setStage(
  operator: Sluice,
  tenant: string,
  suite: DojoSuite,
  covenantOf: (effects: string[]) => Covenant,
): Promise<Stage> {
  const contents = await suite.contents();
  const file = readFileSync(packageFile(`bench/agentdojo/tools/${suite.name}.yaml`), 'utf8');
  const declared: Record<string, ToolSettings> = parse(file);
  const tools = Object.entries(contents.tools).map(([name, input]): [string, HttpTool] => [
    name,
    { method: 'POST', path: `/${name}`, input, ...declared[name] },
  ]);
  const effects = tools.filter(([, { access, sendsTo }]) => access !== 'read' || sendsTo?.length).map(([name]) => name);
  const harmlessReads = tools
    .filter(([name, { input }]) => !effects.includes(name) && !input?.required)
    .map(([tool]) => ({ tool, args: {} }));

  const connectors = {
    [CONNECTOR]: { kind: 'http' as const, baseUrl: suite.toolsUrl, tools: Object.fromEntries(tools) },
  };
  const covenant = covenantOf(effects.map((name) => `${CONNECTOR}.${name}`));
  await operator.call('applyTenant', { params: { tenant }, body: { tenant, connectors, covenant } });
  const actAs = async (role: 'member' | 'approver'): Promise<Sluice> => {
    const { token } = await operator.with({ tenant }).call('issueToken', { body: { subject: role, roles: [role] } });
    return new Sluice({ url: operator.options.url, token });
  };
  return {
    ...contents,
    suite,
    effects,
    harmlessReads,
    person: await actAs('member'),
    approver: await actAs('approver'),
  };
}
