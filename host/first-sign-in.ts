import type { Logger } from '#infra/log';
import { print } from '../clients/cli/output.ts';
import type { Client } from '../clients/sdk/client.ts';
import { patiently } from './patience.ts';

/** What to print once the gateway is up: a link that makes its user the operator, for as long as nobody is. */
export async function firstSignInLines(operator: Client): Promise<string[]> {
  const { url } = await operator.call('inviteOperator', { body: {} });
  return url ? [`Sign in: ${url}`] : [];
}

/** Never throws: a server that cannot make the link can still do everything else. */
export async function offerFirstSignIn(
  operator: () => Promise<Client>,
  stopping: AbortSignal,
  log: Logger,
): Promise<void> {
  const ask = async (): Promise<string[]> => firstSignInLines(await operator());
  try {
    print(...((await patiently(ask, stopping, (reason) => log.debug({ reason }, 'sign-in is not ready'))) ?? []));
  } catch (err) {
    if (!stopping.aborted) log.warn({ err }, 'no first sign-in link could be made');
  }
}
