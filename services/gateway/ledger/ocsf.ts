// A record as an event of OCSF's API Activity class, with its security control profile.
import type { FlatRecord } from './record.ts';

const VERSION = '1.8.0';
const API_ACTIVITY = 6003;
const APPLICATION_ACTIVITY = 6;
/** The ledger does not say whether a call creates, reads, updates or deletes. */
const OTHER = 99;
const severities = { informational: 1, low: 2 };

/** Actions are unknown (0), allowed (1) or denied (2). Dispositions are allowed, blocked, delayed, approved, rejected. */
const rulings: Record<string, { action_id: number; disposition_id: number }> = {
  'effect.admitted': { action_id: 1, disposition_id: 1 },
  'effect.denied': { action_id: 2, disposition_id: 2 },
  'effect.parked': { action_id: 0, disposition_id: 14 },
  'approval.granted': { action_id: 1, disposition_id: 8 },
  'approval.rejected': { action_id: 2, disposition_id: 25 },
};
const statuses: Record<string, number> = { SUCCEEDED: 1, COMPLETED: 1, FAILED: 2, UNKNOWN: 0, CANCELLED: OTHER };

export function ocsfOf(tenant: string, cursor: string, record: FlatRecord): object {
  const { seq, time, type, actor, runId, tool, rule, reason, state } = record;
  const ruling = rulings[type];
  return {
    class_uid: API_ACTIVITY,
    category_uid: APPLICATION_ACTIVITY,
    activity_id: OTHER,
    activity_name: type,
    type_uid: API_ACTIVITY * 100 + OTHER,
    time: Date.parse(time),
    severity_id: ruling?.action_id === 2 ? severities.low : severities.informational,
    ...ruling,
    ...(rule !== null && { policy: { name: rule } }),
    ...(state !== null && { status_id: statuses[`${state}`] ?? OTHER, status: state }),
    ...(reason !== null && { status_detail: reason }),
    actor: actor === null ? { app_name: 'Sluice' } : { user: { uid: actor } },
    api: { operation: tool ?? type },
    // The class requires one, and the ledger keeps no addresses.
    src_endpoint: { svc_name: 'sluice', uid: runId ?? tenant },
    metadata: {
      version: VERSION,
      profiles: ['security_control'],
      product: { name: 'Sluice', vendor_name: 'Sluice' },
      tenant_uid: tenant,
      uid: `${tenant}/${cursor}`,
      sequence: seq,
      event_code: type,
      ...(runId !== null && { correlation_uid: runId }),
    },
    unmapped: { cursor, ...Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null)) },
  };
}
