import type { FastifyInstance } from 'fastify';
import { CREDENTIAL_RETURN_PATH } from '#contracts/operations/upstreams';

/**
 * Where an upstream's authorization server sends the browser back. It changes nothing: a browser does not say who is
 * using it, and a link sent to someone else would put their account behind the sender's name.
 */
export async function serveCredentialReturn(app: FastifyInstance, { origin }: { origin: () => string }): Promise<void> {
  app.get(CREDENTIAL_RETURN_PATH, ({ url }, reply) =>
    reply
      .headers({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer', 'x-content-type-options': 'nosniff' })
      .type('text/plain; charset=utf-8')
      .send(`To finish, paste this address where the console or "sluice credential connect" is waiting for it:

${origin()}${CREDENTIAL_RETURN_PATH}${new URL(url, origin()).search}

If you did not begin this yourself, close this page. Whoever you give the address to can act as you.
`),
  );
}
