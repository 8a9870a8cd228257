import { once } from 'node:events';
import { WebSocket } from 'ws';
import { loadOn } from '../contenders/contender.ts';
import type { Sluice } from '../contenders/sluice.ts';
import { alternate } from '../load.ts';
import { ratio, type Suite } from '../report.ts';
import { overSocket } from '../socket.ts';
import { refunds } from '../workload.ts';

const VIEWERS = 100;

/** Members who follow the feed of the tenant that was added last. They own none of its runs, so they are sent little. */
async function watch(sluice: Sluice, count: number): Promise<WebSocket[]> {
  const { client } = await sluice.openRun();
  return Promise.all(
    Array.from({ length: count }, async (_, nth) => {
      const { token } = await client.call('issueToken', { body: { subject: `viewer-${nth}`, roles: ['member'] } });
      const headers = { authorization: `Bearer ${token}` };
      const socket = new WebSocket(`${sluice.url.replace('http', 'ws')}/ws`, { headers });
      await once(socket, 'open');
      socket.send('{"jsonrpc":"2.0","id":1,"method":"followChanges"}');
      const [answer] = await once(socket, 'message');
      if (!answer.includes('"subscription"')) throw new Error(`Could not follow the feed: ${answer}`);
      return socket;
    }),
  );
}

export const live: Suite = async (arena, pace) => {
  const sluice = await arena.sluice();
  const requests = refunds();
  const rest = loadOn(sluice, await sluice.addTenants(1), requests);
  const byOne = loadOn(sluice, await sluice.addTenants(1), requests);
  const sockets = await watch(sluice, 1);
  const byMany = loadOn(sluice, await sluice.addTenants(1), requests);
  sockets.push(...(await watch(sluice, VIEWERS)));

  const all = await alternate(
    { REST: rest, WebSocket: { ...rest, connect: overSocket }, 'REST, 1 viewer': byOne, 'REST, 100 viewers': byMany },
    pace,
  );
  for (const socket of sockets) socket.close();
  return {
    measurements: all,
    findings: [
      ratio('WebSocket against REST', all.WebSocket.perSecond, all.REST.perSecond),
      ratio('With a viewer against with none', all['REST, 1 viewer'].perSecond, all.REST.perSecond),
      ratio('With 100 viewers against with one', all['REST, 100 viewers'].perSecond, all['REST, 1 viewer'].perSecond),
    ],
  };
};
