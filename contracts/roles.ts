// It loads no schema, so that the command line can offer these at once.
export const tenantRoles = ['admin', 'approver', 'auditor', 'member', 'backend', 'agent', 'guest'] as const;
