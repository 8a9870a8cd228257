// The load's effects over `/ws`, one call at a time on each socket, as over each HTTP connection.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocket } from 'ws';
import type { Connect } from './load.ts';

export const overSocket: Connect = async (url, [token]) => {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws`, { headers: { authorization: `Bearer ${token}` } });
  await once(socket, 'open');
  return {
    async send(_token, { body }) {
      const params = `{"idempotencyKey":"${randomUUID()}","body":${body}}`;
      socket.send(`{"jsonrpc":"2.0","id":1,"method":"proposeEffect","params":${params}}`);
      const [answer] = await once(socket, 'message');
      if (!answer.includes('"state":"SUCCEEDED"')) throw new Error(`Expected a success from /ws, and got ${answer}`);
    },
    close: () => socket.close(),
  };
};
