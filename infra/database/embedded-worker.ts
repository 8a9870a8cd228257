// The embedded database's thread. PGlite blocks while it works, so it is kept off the thread that serves requests.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openDurablePglite } from './durable-pglite.ts';

const port = parentPort as MessagePort;
const database = await openDurablePglite(workerData);

port.on('message', async (message: Uint8Array | 'close') => {
  if (message === 'close') {
    await database.close();
    port.close();
    return;
  }
  const parts: Uint8Array[] = [];
  await database.execProtocolRawStream(message, { syncToFs: false, onRawData: (bytes) => parts.push(bytes.slice()) });
  const answer = new Uint8Array(Buffer.concat(parts));
  if (answer.length > 0) port.postMessage(answer, [answer.buffer]);
});
port.postMessage('ready');
