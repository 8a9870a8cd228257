import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction, Socket } from 'node:net';
import { LRUCache } from 'lru-cache';
import { buildConnector, Pool } from 'undici';
import type { Reach } from '#contracts/dispatch';
import { notSent } from '../fault.ts';
import { isPublicAddress, looksPublic } from './addresses.ts';

const POOLS = 4096;
const CONNECTIONS_PER_POOL = 1024;

export type Resolver = (hostname: string, options: LookupOptions & { all: true }) => Promise<LookupAddress[]>;

/** A socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
export function lookupWithin(reach: Reach, resolver: Resolver): LookupFunction {
  return (hostname, options, callback) => {
    resolver(hostname, { ...options, all: true }).then(
      (answers) => {
        if (reach === 'anywhere' || answers.every(({ address }) => isPublicAddress(address))) callback(null, answers);
        else callback(notSent(`${hostname} resolves to an address that is not public.`), []);
      },
      (error) => callback(error, []),
    );
  };
}

/** The only way out to the network. Tenants never share a pool, so none waits for a connection that another holds. */
export class Egress {
  readonly #resolver: Resolver;
  /** A pool does not hold a socket until it has connected. */
  readonly #connecting = new Set<Socket>();
  readonly #pools = new LRUCache<string, Pool>({ max: POOLS, dispose: (pool) => void pool.close() });

  constructor(resolver: Resolver = lookup) {
    this.#resolver = resolver;
  }

  poolFor(tenant: string, reach: Reach, origin: string): Pool {
    const key = `${tenant} ${reach} ${origin}`;
    let pool = this.#pools.get(key);
    if (!pool) {
      // A socket looks up names only, so an address written in the URL is checked here.
      if (reach === 'public' && !looksPublic(new URL(origin))) throw notSent(`${origin} is not a public HTTPS host.`);
      pool = new Pool(origin, {
        connections: CONNECTIONS_PER_POOL,
        // A call's own timeout is the only one.
        headersTimeout: 0,
        bodyTimeout: 0,
        connect: this.#connectorWithin(reach),
      });
      this.#pools.set(key, pool);
    }
    return pool;
  }

  async close(): Promise<void> {
    const destroyed = [...this.#pools.values()].map((pool) => pool.destroy());
    for (const socket of this.#connecting) socket.destroy(notSent('The executor stopped.'));
    await Promise.all(destroyed);
  }

  #connectorWithin(reach: Reach): buildConnector.connector {
    // With autoSelectFamily, a socket takes a list of addresses from its lookup.
    const connect = buildConnector({ lookup: lookupWithin(reach, this.#resolver), autoSelectFamily: true });
    return (options, callback) => {
      // undici returns the socket, though its types do not say so.
      const socket = connect(options, (...outcome) => {
        this.#connecting.delete(socket);
        callback(...outcome);
      }) as unknown as Socket;
      this.#connecting.add(socket);
    };
  }
}
