/** The seven controls, in the order in which a call meets them. It loads no schema, so that any client can name one. */
export const controlNames = ['authentication', 'tenant', 'budget', 'policy', 'approval', 'capability', 'idempotency'];
