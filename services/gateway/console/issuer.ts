// The gateway as the console's OpenID client, at whichever issuer signs people in.
import type { Configuration, CustomFetch } from 'openid-client';
import { CONSOLE_CLIENT } from '#contracts/console';
import type { BuiltInProvider } from '../access/built-in-provider.ts';
import { isSecure } from '../access/loopback.ts';
import type { OutsideSettings } from '../access/outside-settings.ts';

const TIMEOUT_SECONDS = 15;
const BUILT_IN: OutsideSettings['console'] = { id: CONSOLE_CLIENT, parameters: { scope: 'openid' } };

export interface ConsoleClient {
  oidc: typeof import('openid-client');
  configuration: Configuration;
  /** What else the issuer is asked for. */
  parameters: Record<string, string>;
}

/** The built-in provider is reached over the bus, since the gateway may be unable to reach its own public address. */
function relayTo(provider: BuiltInProvider, address: string): CustomFetch {
  return async (url, { method, headers, body }) => {
    const answer = await provider.relay({
      method,
      url: new URL(url).pathname,
      address,
      headers,
      body: `${body ?? ''}`,
    });
    const type = `${answer.headers['content-type'] ?? 'text/plain'}`;
    return new Response(answer.body, { status: answer.status, headers: { 'content-type': type } });
  };
}

interface Needs {
  provider: BuiltInProvider;
  outsideSettings?: OutsideSettings;
  origin(): string;
}

/** For a browser at `address`. There is none if an outside issuer has not been given one. */
export async function consoleClient(
  { provider, outsideSettings, origin }: Needs,
  address: string,
): Promise<ConsoleClient | undefined> {
  const client = outsideSettings ? outsideSettings.console : BUILT_IN;
  if (!client) return undefined;
  const { id, secret, parameters } = client;
  const oidc = await import('openid-client');
  const issuer = new URL(outsideSettings?.issuer ?? origin());
  const configuration = await oidc.discovery(issuer, id, secret, secret ? oidc.ClientSecretPost(secret) : oidc.None(), {
    timeout: TIMEOUT_SECONDS,
    execute: issuer.protocol === 'http:' && isSecure(issuer) ? [oidc.allowInsecureRequests] : [],
    ...(!outsideSettings && { [oidc.customFetch]: relayTo(provider, address) }),
  });
  return { oidc, configuration, parameters };
}
