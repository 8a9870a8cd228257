// Where a browser's sign-in is kept. No script can read these, and the API never takes them as a credential.
import type { FastifyReply } from 'fastify';
import { identityLimits } from '#contracts/identity';

/** Browsers drop a cookie over 4,096 bytes, with its name. */
const MAX_VALUE_LENGTH = 4000;

/** A sign-in that is under way has a cookie of its own, since each tab may have begun one. */
type Kind = 'access' | 'refresh' | `begun-${string}`;

export interface Jar {
  get(kind: Kind): string | undefined;
  /** False if it is too large to keep. */
  set(kind: Kind, value: string, lastsMs?: number): boolean;
  clear(...kinds: Kind[]): void;
}

export function jarOf(reply: FastifyReply, origin: string): Jar {
  const { protocol, port } = new URL(origin);
  const secure = protocol === 'https:';
  // No sibling host can set a __Host- cookie. On loopback every port shares its cookies, so these are kept to one path.
  const nameOf = (kind: Kind): string => `${secure ? '__Host-' : ''}sluice${port}-${kind}`;
  const options = { secure, httpOnly: true, path: secure ? '/' : '/console' };
  const clear: Jar['clear'] = (...kinds) => {
    for (const kind of kinds) reply.clearCookie(nameOf(kind), options);
  };
  return {
    clear,
    get: (kind) => reply.request.cookies[nameOf(kind)] || undefined,
    set(kind, value, lastsMs = identityLimits.signInIdleMs) {
      const fits = encodeURIComponent(value).length <= MAX_VALUE_LENGTH;
      // The way back from an outside issuer begins on another site.
      const sameSite = kind.startsWith('begun') ? 'lax' : 'strict';
      if (fits) reply.setCookie(nameOf(kind), value, { ...options, sameSite, maxAge: Math.floor(lastsMs / 1000) });
      else clear(kind);
      return fits;
    },
  };
}
