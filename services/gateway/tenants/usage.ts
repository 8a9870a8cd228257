import type { TenantUsage } from '#contracts/views';
import { readMeter, tenantMeterOf } from '../gate/meters.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { addUsage, dayOf, noUsage } from '../state/usage.ts';
import { covenantOf } from './configuration.ts';

const DAY_MS = 86_400_000;

/** The last `count` days, today included. */
export function usageOf(state: TenantState, count: number): TenantUsage {
  const { usage, meters } = state.tables;
  const { today } = state.head;
  const wanted = Array.from({ length: count }, (_, index) => dayOf(state.now - (count - 1 - index) * DAY_MS));
  const shared = covenantOf(state).restrictions.limits.filter(({ per = 'tenant' }) => per === 'tenant');
  for (const day of wanted) usage.want(day);
  for (const limit of shared) meters.want(tenantMeterOf(limit));

  const days = wanted.flatMap((day) => (day === today.id ? today : (usage.find(day) ?? [])));
  return {
    total: days.reduce(addUsage, noUsage),
    days: days.map(({ id, ...counts }) => ({ day: id, ...counts })),
    limits: shared.map((limit) => {
      const { used, resetsAt } = readMeter(state, { limit, meter: tenantMeterOf(limit) });
      return {
        id: limit.name,
        tool: limit.tool,
        sum: limit.sum,
        window: limit.window,
        max: limit.max,
        used: used.toNumber(),
        resetsAt: resetsAt && used.gt(0) ? new Date(resetsAt).toISOString() : undefined,
      };
    }),
  };
}
