import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface HealthServer {
  port: number;
  close(): void;
}

/** `/healthz` says that the process runs. `/readyz` says whether it can work, and if not, what `obstacle` says. */
export async function serveHealth(
  address: { host: string; port: number },
  obstacle: () => Promise<string | undefined>,
): Promise<HealthServer> {
  const server = createServer(async ({ url }, response) => {
    const answer = (code: number, status: string): void =>
      void response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify({ status }));
    if (url === '/healthz') return answer(200, 'ok');
    if (url !== '/readyz') return answer(404, 'not found');
    const reason = await obstacle();
    answer(reason ? 503 : 200, reason ?? 'ok');
  });
  await once(server.listen(address), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
