// Signing in and out with the device flow. Only the commands that need this load it.
import { decodeJwt } from 'jose/jwt/decode';
import * as oidc from 'openid-client';
import { CLI_CLIENT } from '#contracts/identity';
import { print } from './output.ts';
import { changeLogin, type SavedLogin } from './saved-login.ts';

async function providerAt(url: string): Promise<oidc.Configuration> {
  const discovery = new URL('/.well-known/openid-configuration', url);
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(discovery.hostname);
  if (discovery.protocol !== 'https:' && !isLocal) {
    throw new Error('Sign in over https, unless Sluice is on this machine.');
  }
  const execute = isLocal ? [oidc.allowInsecureRequests] : [];
  return oidc.discovery(discovery, CLI_CLIENT, undefined, oidc.None(), { execute }).catch((error: Error) => {
    if (error.cause instanceof Response && error.cause.status === 404) {
      throw new Error(`${url} has no sign-in of its own. Get a token from its issuer, and put it in SLUICE_TOKEN.`);
    }
    throw new Error(`Cannot sign in at ${url}: ${(error.cause instanceof Error ? error.cause : error).message}`);
  });
}

function loginOf({ access_token, refresh_token }: oidc.TokenEndpointResponse): SavedLogin {
  return { accessToken: access_token, refreshToken: `${refresh_token}` };
}

function explain(reasons: Record<string, string>): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof oidc.ResponseBodyError)) throw error;
    throw new Error(reasons[error.error] ?? error.error_description ?? error.error);
  };
}

export async function login(url: string, tenant: string | undefined): Promise<void> {
  const provider = await providerAt(url);
  const device = await oidc
    .initiateDeviceAuthorization(provider, { scope: 'openid', ...(tenant && { tenant }) })
    .catch(explain({}));
  print(`Open ${device.verification_uri_complete}`, `and check that it shows the code ${device.user_code}.`);
  const tokens = await oidc.pollDeviceAuthorizationGrant(provider, device).catch(
    explain({
      access_denied: 'The sign-in was refused.',
      expired_token: 'The code expired. Run "sluice login" again.',
    }),
  );
  await changeLogin(url, async (earlier) => {
    // If this fails, the earlier sign-in only lapses later: nobody holds its token any more.
    if (earlier) await oidc.tokenRevocation(provider, earlier.refreshToken).catch(() => {});
    return loginOf(tokens);
  });
  const claims = decodeJwt(tokens.access_token);
  print(claims.tenant ? `Signed in to ${claims.tenant} as ${claims.sub}.` : 'Signed in as the operator.');
}

/** The login is kept until the server has ended it, so that a logout which failed can be tried again. */
export async function logout(url: string): Promise<void> {
  await changeLogin(url, async (saved) => {
    if (saved) await oidc.tokenRevocation(await providerAt(url), saved.refreshToken);
    print(saved ? 'Signed out.' : `You were not signed in to ${url}.`);
    return undefined;
  });
}

/** An access token in place of the one that was refused, which another process may already have fetched. */
export async function renew(url: string, refused: string): Promise<string> {
  const ended = `Your sign-in has ended. Run "sluice login --url ${url}".`;
  const { accessToken } = await changeLogin(url, async (saved) => {
    if (!saved) throw new Error(ended);
    if (saved.accessToken !== refused) return saved;
    const provider = await providerAt(url);
    return loginOf(await oidc.refreshTokenGrant(provider, saved.refreshToken).catch(explain({ invalid_grant: ended })));
  });
  return accessToken;
}
