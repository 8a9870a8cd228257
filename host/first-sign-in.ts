import type { Client } from '../clients/sdk/client.ts';

/** What to print once the gateway is up. */
export async function firstSignInLines(_operator: Client): Promise<string[]> {
  return [];
}
