// What TLC must accept, and what it must reject.

/** Each configuration in tla/, with its module. The slowest come first, so that the cores finish together. */
export const models = {
  Sealing: 'Scenarios',
  Recovery: 'Scenarios',
  Family: 'Scenarios',
  Resends: 'Scenarios',
  Approvals: 'Scenarios',
  Budget: 'Scenarios',
  Retries: 'Scenarios',
  Fallback: 'Fallback',
  Run: 'Run',
};

export type ModelName = keyof typeof models;

type Variant = [off: string[], breaks: string, model: ModelName];

/** A model with guards taken away, and the property that must then fail. Guards that back each other up go together. */
export const variants: Variant[] = [
  [['revision'], 'AtMostOnce', 'Retries'],
  [['revision'], 'ApprovalBinds', 'Approvals'],
  [['revision'], 'BudgetHolds', 'Resends'],
  [['revision'], 'CancelFence', 'Retries'],
  [['durableFirst'], 'EvidenceFirst', 'Retries'],
  [['durableFirst'], 'CancelFence', 'Retries'],

  [['replay'], 'AtMostOnce', 'Retries'],
  [['keyUnused'], 'AtMostOnce', 'Retries'],
  [['nonce'], 'AtMostOnce', 'Retries'],
  [['idempotentOnly'], 'AtMostOnce', 'Retries'],
  [['boundedAttempts'], 'AtMostOnce', 'Approvals'],

  [['ask'], 'ApprovalBinds', 'Approvals'],
  [['granted'], 'ApprovalBinds', 'Approvals'],
  [['unspent'], 'ApprovalBinds', 'Approvals'],
  [['approvedHash'], 'ApprovalBinds', 'Approvals'],
  [['sameTool'], 'ApprovalBinds', 'Approvals'],

  [['budget'], 'BudgetHolds', 'Budget'],
  [['reserve'], 'BudgetHolds', 'Budget'],
  [['unknownHolds'], 'BudgetHolds', 'Budget'],
  [['lapseUnknown'], 'BudgetHolds', 'Budget'],
  [['startDeadline'], 'BudgetHolds', 'Budget'],
  [['superseded'], 'BudgetHolds', 'Resends'],
  [['earlierAttempt'], 'BudgetHolds', 'Resends'],

  [['openRun'], 'CancelFence', 'Retries'],
  [['resendOpen'], 'CancelFence', 'Resends'],
  [['ancestors', 'cascade'], 'CancelFence', 'Family'],
  [['ancestors', 'openParent'], 'CancelFence', 'Family'],
  [['staysStopped'], 'CancelFence', 'Budget'],

  [['drainEffects'], 'SealsLast', 'Retries'],
  [['drainChildren'], 'SealsLast', 'Family'],
  [['lease'], 'NoDeadlock', 'Retries'],
  [['lease'], 'Terminates', 'Recovery'],
  [['expiry'], 'Terminates', 'Recovery'],
  [['sealParent'], 'Terminates', 'Sealing'],

  [['staysStopped'], 'NeverReopens', 'Run'],
  [['firstStop'], 'CancelWins', 'Run'],
  [['staysSealed'], 'Terminates', 'Run'],

  [['boundedTries'], 'TriesRunOut', 'Fallback'],
  [['eachTryReserves'], 'StaysInBudget', 'Fallback'],
  [['localOnly'], 'StaysLocal', 'Fallback'],
];
