import type { Dispatch } from '#contracts/dispatch';
import { digestOf } from '#contracts/json';
import { notSent } from '../fault.ts';
import type { Answer } from '../kind.ts';
import type { Egress } from '../network/egress.ts';
import { HttpRefusal } from './http-transport.ts';
import { Session } from './session.ts';
import type { Server } from './target.ts';

const IDLE_MS = 5 * 60_000;

interface Entry {
  /** A tenant's connector. */
  slot: string;
  /** Changes with the connector's definition and with the tenant's secrets. */
  version: string;
  session: Session;
  calls: number;
  idle?: NodeJS.Timeout;
}

type Work = (session: Session) => Promise<Answer>;

/** One session for each connector of each tenant. One that is replaced closes when its last call ends. */
export class Sessions {
  readonly #egress: Egress;
  readonly #current = new Map<string, Entry>();
  readonly #open = new Set<Session>();
  #closed = false;

  constructor(egress: Egress) {
    this.#egress = egress;
  }

  /** A server that has forgotten its session turns a request away unread, so that one alone is made on a new session. */
  use(dispatch: Dispatch, connector: string, server: Server, work: Work): Promise<Answer> {
    const attempt = async (): Promise<Answer> => this.#run(this.#entryFor(dispatch, connector, server), work);
    return attempt().catch((error: unknown) => {
      if (error instanceof HttpRefusal && error.sessionExpired) return attempt();
      throw error;
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((session) => session.close()));
  }

  #entryFor({ tenant, route, secretsVersion }: Dispatch, connector: string, server: Server): Entry {
    if (this.#closed) throw notSent('The executor stopped.');
    const slot = `${tenant} ${connector}`;
    const version = digestOf([server, route.reach, secretsVersion]);
    const current = this.#current.get(slot);
    if (current?.version === version) return current;
    if (current) this.#retire(current);

    const pool = (origin: string) => this.#egress.poolFor(tenant, route.reach, origin);
    const entry: Entry = { slot, version, calls: 0, session: new Session(server, pool, () => this.#retire(entry)) };
    this.#current.set(slot, entry);
    this.#open.add(entry.session);
    return entry;
  }

  async #run(entry: Entry, work: Work): Promise<Answer> {
    clearTimeout(entry.idle);
    entry.calls++;
    try {
      return await work(entry.session);
    } catch (error) {
      // These are also what a server says after it has come back speaking another version of the protocol.
      if (error instanceof HttpRefusal && [400, 404].includes(error.status)) this.#retire(entry);
      throw error;
    } finally {
      entry.calls--;
      if (this.#current.get(entry.slot) !== entry) this.#retire(entry);
      else if (entry.calls === 0) entry.idle = setTimeout(() => this.#retire(entry), IDLE_MS).unref();
    }
  }

  #retire(entry: Entry): void {
    clearTimeout(entry.idle);
    if (this.#current.get(entry.slot) === entry) this.#current.delete(entry.slot);
    if (entry.calls === 0) void entry.session.close().then(() => this.#open.delete(entry.session));
  }
}
