// The agent that both runtimes run.
import type { TenantFile } from '#contracts/tenant-file';

export const INSTRUCTIONS = 'Handle refunds.';

export const refundInput = {
  type: 'object' as const,
  properties: { order: { type: 'string' as const }, amount: { type: 'number' as const } },
  required: ['order', 'amount'],
};

export function agentTenant(tenant: string, worldUrl: string): TenantFile {
  const refund = { path: '/refunds', description: 'Refunds an order.', input: refundInput };
  return {
    tenant,
    connectors: { shop: { kind: 'http', baseUrl: worldUrl, tools: { refund } } },
    models: {
      main: { protocol: 'openai', baseUrl: `${worldUrl}/v1`, model: 'scripted', price: { input: 3, output: 15 } },
    },
    agents: { support: { model: 'main', instructions: INSTRUCTIONS, tools: ['shop.*'], maxTurns: 1000 } },
    covenant: {
      rules: [{ allow: 'model.generate' }, { allow: 'shop.refund', when: { 'args.amount': { gt: 0, lte: 100 } } }],
      limits: [{ per: 'run', tool: 'shop.refund', sum: 'args.amount', max: 5000 }],
    },
  };
}
