// A covenant and a capability, brought to the one form that the gate reads: layers for policy, and limits for budget.
import { type Capability, type Covenant, type Limit, namesTool, type Rule } from '#contracts/covenant';
import { digestOf } from '#contracts/json';
import type { Layer } from '#contracts/policy';
import { isGuard } from '#contracts/presets';
import { durationMs } from '#contracts/shapes';
import type { HostedTerms } from '../work/layers.ts';

export interface MeteredLimit extends Limit {
  name: string;
  /** Begins the ids of its meters. Changing `max` keeps what they have counted, and limits that differ only in it share them. */
  meterPrefix: string;
  windowMs?: number;
  /** The run that was given this limit, if it is not the covenant's. It counts only that run and its descendants. */
  runId?: string;
}

export interface Restrictions {
  /** By digest, which is how the policy service knows them. */
  layers: Record<string, Layer>;
  digests: string[];
  limits: MeteredLimit[];
  limitsOn(tool: string): MeteredLimit[];
}

/** What a tenant is held to: its own covenant, under that of the template it extends. */
export interface Terms extends Covenant {
  template?: Covenant & { name: string };
  modules?: Layer['module'][];
}

/** Limits of different `holder`s never share a meter, whatever their ids. */
function metered(limits: Limit[] = [], holder: { runId?: string; template?: true; agent?: true } = {}): MeteredLimit[] {
  return limits.map((limit, index) => {
    const { id, per = 'tenant', sum, tool, window } = limit;
    const identity = id === undefined ? { per, sum, tool, window } : { per, sum, id };
    const meterPrefix = digestOf({ identity, holder }).slice(0, 24);
    return {
      ...limit,
      name: id ?? `limits[${index}]`,
      meterPrefix,
      windowMs: window === undefined ? undefined : durationMs(window),
      runId: holder.runId,
    };
  });
}

export function restrictions(layers: Layer[], limits: MeteredLimit[]): Restrictions {
  const byTool = new Map<string, MeteredLimit[]>();
  const byDigest = Object.fromEntries(layers.map((layer) => [digestOf(layer), layer]));
  return {
    layers: byDigest,
    digests: Object.keys(byDigest),
    limits,
    limitsOn(tool) {
      if (!byTool.has(tool))
        byTool.set(
          tool,
          limits.filter((limit) => limit.tool === undefined || namesTool(limit.tool, tool)),
        );
      return byTool.get(tool) as MeteredLimit[];
    },
  };
}

function onlyTools(name: string, tools: string[] | undefined): Layer[] {
  return tools ? [{ name, rules: tools.length > 0 ? [{ id: 'tools', allow: tools }] : [], unnamed: 'deny' }] : [];
}

function withGuardsApart(name: string, rules: Rule[], unnamed: Layer['unnamed']): Layer[] {
  const guards = rules.filter(isGuard);
  const layer = { name, rules: rules.filter((rule) => !isGuard(rule)), unnamed };
  return guards.length > 0 ? [layer, { name, rules: guards, unnamed: 'allow' }] : [layer];
}

/** Under a template, the template says what is allowed at all, and the tenant's own rules can only take from that. */
export function restrictionsOfTerms({ rules = [], limits, template, modules = [] }: Terms): Restrictions {
  const base = template ? withGuardsApart(`the template ${template.name}`, template.rules ?? [], 'deny') : [];
  const own = withGuardsApart('the covenant', rules, template ? 'allow' : 'deny');
  const operators = modules.map((module): Layer => ({ name: 'a module', rules: [], unnamed: 'allow', module }));
  return restrictions(
    [...base, ...own, ...operators],
    [...metered(template?.limits, { template: true }), ...metered(limits)],
  );
}

function layersOf(whose: string, { tools, rules = [] }: Capability, implied: Rule[]): Layer[] {
  // Allow rules with no list of tools beside them are that list.
  const unnamed = !tools && rules.some((rule) => rule.allow) ? 'deny' : 'allow';
  const ruled: Layer[] = rules.length > 0 ? [{ name: `${whose} rules`, rules, unnamed }] : [];
  return [...onlyTools(`${whose} tools`, tools), ...ruled].map((layer) =>
    layer.unnamed === 'deny' ? { ...layer, rules: [...layer.rules, ...implied] } : layer,
  );
}

export function restrictionsOfCapability(
  capability: Capability & { guestTools?: string[] },
  runId: string,
  { agent = {}, implied }: HostedTerms = { implied: [] },
): Restrictions {
  return restrictions(
    [
      ...onlyTools("the guest's tools", capability.guestTools),
      ...layersOf("the run's", capability, implied),
      ...layersOf("the agent's", agent, implied),
    ],
    [...metered(capability.limits, { runId }), ...metered(agent.limits, { runId, agent: true })],
  );
}
