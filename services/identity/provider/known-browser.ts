// A browser in which someone has proved themselves has an allowance of its own, so strangers cannot lock them out.
import { randomBytes } from 'node:crypto';
import type { PersonRow } from '../people.ts';
import type { Context } from './context.ts';
import type { ProviderKey } from './provider-key.ts';

const YEAR_MS = 365 * 24 * 3_600_000;

/** The name is a secret of this account and password, and the signature on the cookie covers the name. */
function cookieName(key: ProviderKey, { tenant, subject, password_hash }: PersonRow): string {
  return `known_${key.hash('browser', tenant, subject, password_hash ?? '').slice(0, 16)}`;
}

export function browserOf(ctx: Context, key: ProviderKey, person: PersonRow): string | undefined {
  return ctx.cookies.get(cookieName(key, person), { signed: true });
}

export function rememberBrowser(ctx: Context, key: ProviderKey, person: PersonRow): void {
  ctx.cookies.set(cookieName(key, person), browserOf(ctx, key, person) ?? randomBytes(12).toString('base64url'), {
    signed: true,
    httpOnly: true,
    sameSite: 'lax',
    path: '/auth',
    maxAge: YEAR_MS,
  });
}
