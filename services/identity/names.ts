// Ids and secrets that say which tenant they belong to, so that each is looked up under that tenant's row security.
import { createHash, randomBytes } from 'node:crypto';
import { PLATFORM } from '#infra/database/database';

const PLATFORM_PREFIX = '_';
const TENANT = /^[a-z0-9][a-z0-9_-]{0,62}$/;

/** A person in a tenant. The operator's tenant is the platform. */
export interface Account {
  tenant: string;
  subject: string;
}

export function accountIdOf({ tenant, subject }: Account): string {
  return `${tenant}/${subject}`;
}

export function accountOf(accountId: string): Account {
  const slash = accountId.indexOf('/');
  return { tenant: accountId.slice(0, slash), subject: accountId.slice(slash + 1) };
}

export function isTenantId(text: string): boolean {
  return TENANT.test(text);
}

/** As tokens and the bus say it, where the platform is no tenant. */
export function unlessPlatform(tenant: string): string | undefined {
  return tenant === PLATFORM ? undefined : tenant;
}

/** `TENANT.RANDOM` */
export function randomIn(tenant: string, bytes: number): string {
  return `${unlessPlatform(tenant) ?? PLATFORM_PREFIX}.${randomBytes(bytes).toString('hex')}`;
}

/** The tenant in what `randomIn` made. Anyone may have written the text. */
export function tenantIn(text: string): string | undefined {
  const [, prefix = ''] = /^([^.]+)\.[0-9a-f]+$/.exec(text) ?? [];
  if (prefix === PLATFORM_PREFIX) return PLATFORM;
  return isTenantId(prefix) ? prefix : undefined;
}

/** For secrets that are random. A password needs a slow hash. */
export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url');
}
