import type { ClientMetadata, Configuration, JWK } from 'oidc-provider';
import { CONSOLE_CLIENT, consolePaths } from '#contracts/console';
import { CLI_CLIENT, identityLimits } from '#contracts/identity';
import type { ClientRow } from '../clients.ts';
import { accountOf, unlessPlatform } from '../names.ts';
import type { Signer } from '../signing-keys.ts';
import { Artifacts } from './artifacts.ts';
import type { Parts } from './context.ts';
import { deviceFlow } from './device.ts';
import { show } from './html.ts';
import { failurePage } from './pages.ts';
import { findSelfRegistered, isSelfRegistered } from './registration.ts';
import { onlyMcpScope, resourceIndicators } from './resources.ts';
import { routes } from './routes.ts';

const seconds = (ms: number): number => ms / 1000;

const commandLine: ClientMetadata = {
  client_id: CLI_CLIENT,
  client_name: 'the Sluice command line',
  application_type: 'native',
  token_endpoint_auth_method: 'none',
  grant_types: ['urn:ietf:params:oauth:grant-type:device_code', 'refresh_token'],
  response_types: [],
};

function metadataOf({
  id,
  name,
  kind,
  redirect_uris,
  secret_hash,
}: Omit<ClientRow, 'tenant' | 'roles' | 'serves'>): ClientMetadata {
  const client = { client_id: id, client_name: name, redirect_uris };
  if (kind === 'backend') {
    return { ...client, client_secret: `${secret_hash}`, grant_types: ['client_credentials'], response_types: [] };
  }
  return {
    ...client,
    application_type: kind,
    token_endpoint_auth_method: 'none',
    grant_types: ['authorization_code', 'refresh_token'],
    // The other mode, `form_post`, needs a script, and the pages allow none.
    response_modes: ['query', 'fragment'],
  };
}

function consoleAt(origin: string): ClientMetadata {
  const redirect_uris = [origin + consolePaths.callback];
  return metadataOf({ id: CONSOLE_CLIENT, name: 'the Sluice console', kind: 'web', redirect_uris, secret_hash: null });
}

export function configurationOf(
  origin: string,
  { kid, key: signingKey }: Signer,
  { db, key, people, clients }: Parts,
): Configuration {
  const off = { enabled: false };
  return {
    routes,
    jwks: { keys: [{ ...(signingKey.export({ format: 'jwk' }) as JWK), kid, alg: 'RS256', use: 'sig' }] },
    enabledJWA: { idTokenSigningAlgValues: ['RS256'] },
    cookies: { keys: [key.cookies], long: { httpOnly: true, sameSite: 'lax', path: '/auth' } },

    adapter(model) {
      const artifacts = new Artifacts(model, db, key);
      if (model !== 'Client') return artifacts;
      async function find(id: string): Promise<ClientMetadata | undefined> {
        const desktop = findSelfRegistered(key, id);
        const row = desktop ? { id, kind: 'native' as const, secret_hash: null, ...desktop } : await clients.find(id);
        return row && metadataOf(row);
      }
      return Object.assign(artifacts, { find });
    },
    clients: [commandLine, consoleAt(origin)],
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post'],
    clientBasedCORS: (_ctx, from, { clientId, applicationType, redirectUris = [] }) =>
      isSelfRegistered(clientId) ||
      (applicationType === 'web' && redirectUris.some((uri) => new URL(uri).origin === from)),

    responseTypes: ['code'],
    pkce: { required: () => true },
    allowOmittingSingleRegisteredRedirectUri: false,
    extraParams: { tenant: null, scope: onlyMcpScope },
    discovery: { registration_endpoint: origin + routes.registration },
    interactions: { url: (_ctx, { uid }) => `/auth/sign-in/${uid}` },
    renderError: (ctx, { error, error_description }) =>
      show(ctx, failurePage(`The request was refused: ${error_description ?? error}.`)),

    claims: { openid: ['sub', 'tenant', 'roles', 'preferred_username'] },
    async findAccount(_ctx, accountId) {
      const person = await people.find(accountOf(accountId));
      if (!person) return undefined;
      const { tenant, roles, username } = person;
      const claims = { sub: accountId, tenant: unlessPlatform(tenant), roles, preferred_username: username };
      return { accountId, person, claims: () => claims };
    },

    // A sign-in lives in its refresh token, and not in the browser.
    expiresWithSession: () => false,
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    ttl: {
      AccessToken: seconds(identityLimits.accessTokenMs),
      IdToken: seconds(identityLimits.accessTokenMs),
      RefreshToken: seconds(identityLimits.signInIdleMs),
      Grant: seconds(identityLimits.signInMs),
      DeviceCode: seconds(identityLimits.signInPageMs),
      Interaction: seconds(identityLimits.signInPageMs),
      Session: seconds(identityLimits.signInPageMs),
    },

    features: {
      deviceFlow,
      resourceIndicators: resourceIndicators(origin),
      clientCredentials: { enabled: true },
      revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId },
      devInteractions: off,
      dPoP: off,
      pushedAuthorizationRequests: off,
      rpInitiatedLogout: off,
      userinfo: off,
    },
  };
}
