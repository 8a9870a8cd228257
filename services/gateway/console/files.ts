// The built console: one document for every page, and the files that it loads.
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { consolePaths, consoleSections } from '#contracts/console';
import { packageFile } from '#infra/package-file';

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'font', 'connect', 'manifest', 'worker'].map((kind) => `${kind}-src 'self'`),
    // An image from a run is shown from its own bytes, which makes no request.
    "img-src 'self' data:",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  vary: 'accept-encoding',
};

const PAGES = ['/', consolePaths.signedOut, ...consoleSections.flatMap((name) => [`/${name}`, `/${name}/*`])];
/** Unlike those under /assets, these keep their names when they change. */
const NAMED_FILES = ['/icon.svg', '/icons/:name', '/fonts/:name', '/manifest.webmanifest', '/service-worker.js'];

/** Any other address is the API's, and is answered with a problem. */
export async function serveFiles(scope: FastifyInstance): Promise<void> {
  const root = packageFile('clients/console/dist');
  await scope.register(fastifyStatic, { root, serve: false, preCompressed: true });

  function route(url: string, options: { immutable?: true; maxAge?: string }, file?: string): void {
    scope.route({
      method: ['GET', 'HEAD'],
      url,
      handler: (request, reply) => reply.headers(HEADERS).sendFile(file ?? request.url.replace(/\?.*/, ''), options),
    });
  }
  for (const url of PAGES) route(url, {}, '/index.html');
  for (const url of NAMED_FILES) route(url, {});
  route('/assets/:name', { immutable: true, maxAge: '1y' });
}
