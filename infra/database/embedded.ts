import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { tryLock } from 'fs-native-extensions';
import type { Logger } from '../log.ts';
import { packageFile } from '../package-file.ts';
import { repeat } from '../repeat.ts';
import type { Server } from './database.ts';
import { createPool } from './postgres.ts';

const VACUUM_EVERY_MS = 5 * 60_000;

/** Two processes on one directory would lose data. The kernel holds this lock, so a crash leaves nothing stale. */
function lockDirectory(directory: string): () => void {
  const descriptor = openSync(join(directory, 'lock'), 'a+', 0o600);
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  throw new Error(`Another Sluice is already running on ${directory}. Stop it, or choose another --data.`);
}

/** What the driver takes for a socket: Postgres's wire protocol, to and from the worker. */
function socketTo(worker: Worker): Duplex {
  const receive = (bytes: Uint8Array): void =>
    void socket.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const socket = new Duplex({
    read() {},
    writev(chunks, done) {
      worker.postMessage(new Uint8Array(Buffer.concat(chunks.map(({ chunk }) => chunk))));
      done();
    },
    final(done) {
      done();
      socket.destroy();
    },
    destroy(error, done) {
      worker.off('message', receive);
      done(error);
    },
  });
  worker.on('message', receive);
  const connect = (): void => void queueMicrotask(() => socket.emit('connect'));
  return Object.assign(socket, { connect, setNoDelay() {}, ref() {}, unref() {} });
}

/** PGlite on a thread of its own, behind the same driver as a real server, so that both run the same code. */
export async function openEmbedded(directory: string, log: Logger): Promise<Server> {
  const unlock = lockDirectory(directory);
  const worker = new Worker(packageFile('dist/embedded-worker.js'), {
    workerData: join(directory, 'database'),
    execArgv: [],
  });
  await once(worker, 'message').catch((error: Error) => {
    unlock();
    throw new Error(`Cannot open the database in ${directory}: ${error.message}`);
  });

  const pool = createPool(
    {
      stream: () => socketTo(worker),
      user: 'postgres',
      database: 'postgres',
      ssl: false,
      max: 1,
      idleTimeoutMillis: 0,
    },
    {},
    log,
  );
  // PGlite has no autovacuum.
  const stopVacuuming = repeat(VACUUM_EVERY_MS, log, () => pool.query('vacuum'));

  return {
    pool,
    now: Date.now,
    async close() {
      await stopVacuuming();
      await pool.end();
      worker.postMessage('close');
      await once(worker, 'exit');
      unlock();
    },
  };
}
