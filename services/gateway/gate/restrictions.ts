// A covenant and a capability, brought to the one form that the gate reads: layers for policy, and limits for budget.
import { type Capability, type Covenant, type Limit, namesTool } from '#contracts/covenant';
import { digestOf } from '#contracts/json';
import type { Layer } from '#contracts/policy';
import { durationMs } from '#contracts/shapes';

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
  limitsOn(tool: string): MeteredLimit[];
}

function restrictions(layers: Layer[], limits: Limit[] = [], runId?: string): Restrictions {
  const metered = limits.map((limit, index): MeteredLimit => {
    const { id, per = 'tenant', sum, tool, window } = limit;
    const identity = id === undefined ? { per, sum, tool, window } : { per, sum, id };
    const windowMs = limit.window === undefined ? undefined : durationMs(limit.window);
    return {
      ...limit,
      name: limit.id ?? `limits[${index}]`,
      meterPrefix: digestOf({ identity, runId }).slice(0, 24),
      windowMs,
      runId,
    };
  });
  const byTool = new Map<string, MeteredLimit[]>();
  return {
    layers: Object.fromEntries(layers.map((layer) => [digestOf(layer), layer])),
    limitsOn(tool) {
      if (!byTool.has(tool)) {
        byTool.set(
          tool,
          metered.filter((limit) => limit.tool === undefined || namesTool(limit.tool, tool)),
        );
      }
      return byTool.get(tool) as MeteredLimit[];
    },
  };
}

export function restrictionsOfCovenant({ rules = [], limits }: Covenant): Restrictions {
  return restrictions([{ name: 'the covenant', rules, unnamed: 'deny' }], limits);
}

export function restrictionsOfCapability({ tools, rules = [], limits }: Capability, runId: string): Restrictions {
  const layers: Layer[] = [];
  if (tools) {
    layers.push({
      name: "the run's tools",
      rules: tools.length > 0 ? [{ id: 'tools', allow: tools }] : [],
      unnamed: 'deny',
    });
  }
  // Allow rules with no list of tools beside them are that list.
  if (rules.length > 0) {
    layers.push({
      name: "the run's rules",
      rules,
      unnamed: !tools && rules.some((rule) => rule.allow) ? 'deny' : 'allow',
    });
  }
  return restrictions(layers, limits, runId);
}

/** Stands in for the covenant in Sluice's own runs, whose capability names the one tool that they need. */
export const systemRestrictions = restrictions([
  { name: 'the system job', rules: [{ id: 'system', allow: '*' }], unnamed: 'deny' },
]);
