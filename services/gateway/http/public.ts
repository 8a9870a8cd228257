import type { FastifyInstance } from 'fastify';
import { openApiDocument } from '#contracts/openapi';
import { type Database, PLATFORM } from '#infra/database/database';
import type { IssuerKeys } from '../access/issuer-keys.ts';

/** The routes that need no token. */
export function servePublic(app: FastifyInstance, db: Database, keys: IssuerKeys): void {
  let openApi: ReturnType<typeof openApiDocument> | undefined;
  app.get('/openapi.json', () => {
    openApi ??= openApiDocument();
    return openApi;
  });
  app.get('/.well-known/jwks.json', { config: { cors: false } }, (_request, reply) => {
    reply.header('access-control-allow-origin', '*');
    return keys.current();
  });
  app.get('/healthz', () => ({ status: 'ok' }));
  // Only the database counts: a gateway that has nothing else can still cancel, replay and deny.
  app.get('/readyz', () => db.query(PLATFORM, 'select').then(() => ({ status: 'ok' })));
}
