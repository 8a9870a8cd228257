import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** An HTTP server that does nothing but count. */
export async function startUpstream(): Promise<{ url: string; calls(): number; close(): void }> {
  let calls = 0;
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    calls += 1;
    request
      .resume()
      .on('end', () =>
        response.writeHead(200, { 'content-type': 'application/json', 'content-length': 11 }).end('{"ok":true}'),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls: () => calls,
    close: () => server.close().closeAllConnections(),
  };
}
