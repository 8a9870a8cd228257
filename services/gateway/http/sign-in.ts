// The built-in provider's routes, relayed to the identity service.
import type { FastifyInstance } from 'fastify';
import { identityLimits } from '#contracts/identity';
import type { BuiltInProvider } from '../access/built-in-provider.ts';

const PATHS = ['/auth/*', '/.well-known/openid-configuration', '/.well-known/oauth-authorization-server'];

/** No other header is passed on, so no caller can say what host or address a request had. */
const HEADERS = [
  'accept',
  'access-control-request-headers',
  'access-control-request-method',
  'authorization',
  'content-type',
  'cookie',
  'origin',
];

export async function serveSignIn(app: FastifyInstance, provider: BuiltInProvider): Promise<void> {
  await app.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'string' }, async (_request: unknown, body: string) => body);
    for (const url of PATHS) {
      scope.route<{ Body: string | undefined }>({
        method: ['GET', 'POST', 'OPTIONS'],
        url,
        bodyLimit: identityLimits.formBytes,
        // The provider answers each client's own origins.
        config: { cors: false },
        async handler({ method, url, ip: address, headers: all, body }, reply) {
          const headers = Object.fromEntries(HEADERS.flatMap((name) => (all[name] ? [[name, `${all[name]}`]] : [])));
          const response = await provider.relay({
            method,
            url,
            address,
            headers,
            body: (method === 'POST' && body) || '',
          });
          for (const [name, values] of Object.entries(response.headers)) {
            reply.header(name, name === 'set-cookie' ? values : values.join(', '));
          }
          return reply.status(response.status).send(response.body);
        },
      });
    }
  });
}
