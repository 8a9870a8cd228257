// Throwaway Postgres and NATS servers on free loopback ports.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { services } from '#contracts/bus';
import { natsAuthorization } from '#infra/bus/nats';
import { program } from './programs.ts';

export interface Servers {
  /** `DATABASE_URL`, which names a superuser, and a `NATS_URL_…` for each service. */
  env: Record<string, string>;
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

type Command = [string, ...string[]];

/** Postgres refuses to run as root. In a user namespace it takes itself for someone else and still owns its files. */
function unprivileged(...command: Command): Command {
  return process.getuid?.() === 0 ? ['unshare', '--map-user=1000', '--map-group=1000', ...command] : command;
}

/** Starts a server, waits until its log says `ready`, and returns the way to stop it. */
async function launch([file, ...args]: Command, ready: string): Promise<() => Promise<unknown>> {
  const child = spawn(file, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (text: Buffer) => {
      log = (log + text).slice(-4000);
      if (log.includes(ready)) resolve();
    });
    exited.then(() => reject(new Error(`${file} did not start:\n${log}`)), reject);
  });
  return () => {
    child.kill('SIGINT');
    return exited;
  };
}

export async function startServers(): Promise<Servers> {
  const directory = mkdtempSync(join(tmpdir(), 'sluice-servers-'));
  const data = join(directory, 'postgres');
  const [initdb, ...initdbArgs] = unprivileged(
    program('initdb'),
    '-D',
    data,
    '-U',
    'postgres',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--no-locale',
    '--no-sync',
  );
  execFileSync(initdb, initdbArgs);
  const postgresPort = await freePort();
  const stopPostgres = await launch(
    unprivileged(program('postgres'), '-D', data, '-h', '127.0.0.1', '-p', `${postgresPort}`, '-k', '', '-N', '200'),
    'ready to accept connections',
  );

  const natsPort = await freePort();
  const password = randomUUID();
  const config = join(directory, 'nats.conf');
  writeFileSync(
    config,
    JSON.stringify({
      listen: `127.0.0.1:${natsPort}`,
      authorization: natsAuthorization((user) => ({ user, password })),
    }),
  );
  const stopNats = await launch([program('nats-server'), '--config', config], 'Server is ready');

  const natsUrls = services.map((service) => [
    `NATS_URL_${service.toUpperCase()}`,
    `nats://${service}:${password}@127.0.0.1:${natsPort}`,
  ]);
  return {
    env: { DATABASE_URL: `postgres://postgres@127.0.0.1:${postgresPort}/postgres`, ...Object.fromEntries(natsUrls) },
    async stop() {
      await Promise.all([stopPostgres(), stopNats()]);
      rmSync(directory, { recursive: true });
    },
  };
}
