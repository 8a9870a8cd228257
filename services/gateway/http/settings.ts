import { isLoopback, isSecure } from '../access/loopback.ts';

export interface HttpSettings {
  /** Absent when people reach the gateway at the address that it listens on. */
  publicOrigin?: string;
  corsOrigins: string[];
  /** Whether exactly one proxy stands in front, whose word on a caller's address is taken. */
  trustProxy: boolean;
}

function originOf(name: string, text: string): URL {
  const url = URL.parse(text);
  if (url && url.href === `${url.origin}/` && !text.includes('*')) return url;
  throw new Error(`${name} takes origins such as https://sluice.example.com, with no path or wildcard, not "${text}".`);
}

/** Throws rather than let tokens and passwords cross a network in the clear. */
export function httpSettingsOf(env: NodeJS.ProcessEnv, host: string): HttpSettings {
  const { SLUICE_PUBLIC_URL, SLUICE_CORS_ORIGINS = '', SLUICE_TRUST_PROXY = '' } = env;
  const publicUrl = SLUICE_PUBLIC_URL ? originOf('SLUICE_PUBLIC_URL', SLUICE_PUBLIC_URL) : undefined;
  if (!isLoopback(host) && publicUrl?.protocol !== 'https:') {
    throw new Error(
      `Sluice will not listen on ${host || 'every address'} without TLS in front of it. ` +
        'Put it behind a TLS proxy and set SLUICE_PUBLIC_URL to the https:// address, or listen on 127.0.0.1.',
    );
  }
  if (publicUrl && !isSecure(publicUrl)) throw new Error('SLUICE_PUBLIC_URL must use https, unless it is on loopback.');
  if (!['', '0', '1'].includes(SLUICE_TRUST_PROXY)) throw new Error('SLUICE_TRUST_PROXY must be 0 or 1.');

  const listed = SLUICE_CORS_ORIGINS.split(/[\s,]+/).filter(Boolean);
  return {
    publicOrigin: publicUrl?.origin,
    corsOrigins: listed.map((text) => originOf('SLUICE_CORS_ORIGINS', text).origin),
    trustProxy: SLUICE_TRUST_PROXY === '1',
  };
}
