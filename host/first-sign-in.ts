import type { Client } from '../clients/sdk/client.ts';

/** What to print once the gateway is up: a link that makes its user the operator, for as long as nobody is. */
export async function firstSignInLines(operator: Client): Promise<string[]> {
  const { url } = await operator.call('inviteOperator', { body: {} });
  return url ? [`Sign in: ${url}`] : [];
}
