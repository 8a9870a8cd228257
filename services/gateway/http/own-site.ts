import type { IncomingHttpHeaders } from 'node:http';
import { Problem } from '#contracts/problems';
import { isLoopback } from '../access/loopback.ts';
import type { HttpSettings } from './settings.ts';

/** A page on another site, or on a name that was pointed at this machine, gets nothing. */
export function requireOwnSite(
  { origin, host }: IncomingHttpHeaders,
  needs: { origin(): string; http: HttpSettings },
): void {
  const own = needs.origin();
  if (origin === undefined && own === `http://${host}`) return;
  const isLocal = isLoopback(new URL(own).hostname);
  if (isLocal && !isLoopback(URL.parse(`http://${host}`)?.hostname ?? '')) {
    throw new Problem('forbidden', `This gateway answers only as ${own}. SLUICE_PUBLIC_URL gives it another name.`);
  }
  const allowed = [own, ...needs.http.corsOrigins, ...(isLocal ? [`http://${host}`] : [])];
  if (origin !== undefined && !allowed.includes(origin)) {
    throw new Problem('forbidden', 'That Origin is not allowed. The operator can add it to SLUICE_CORS_ORIGINS.');
  }
}
