// The server: calls go over REST, as the commands' do, and news comes over one socket.
import { WebSocket } from 'ws';
import type { Change } from '#contracts/changes';
import type { InputOf, OperationId, ResponseOf } from '#contracts/operations';
import { type ConnectionOptions, claimsOf, connect, connectToTenant } from '../cli/connection.ts';
import type { Client } from '../sdk/client.ts';
import { Live, type LiveStatus } from '../sdk/live.ts';

const TIMEOUT_MS = 30_000;

/** Any call renews a saved login's token, or says why it cannot. */
async function proven(client: Client): Promise<Client> {
  const patient = client.with({ timeoutMs: TIMEOUT_MS });
  await patient.call('listRuns', { query: { limit: 1 } });
  return patient;
}

export class Link {
  readonly live: Live;
  /** Who is acting, and in which tenant. */
  readonly title: string;
  status: LiveStatus = 'connecting';
  trouble?: Error;
  /** With no changes, anything may have changed. */
  onNews: (changes?: Change[]) => void = () => {};
  #client: Client;
  readonly #closing = new AbortController();

  static async open(options: ConnectionOptions): Promise<Link> {
    const client = await proven(await connectToTenant(options));
    const claims = await claimsOf(client);
    const { tenant = claims.tenant } = client.options;
    return new Link(options, client, [claims.sub, tenant].filter(Boolean).join(' in '));
  }

  constructor(options: ConnectionOptions, client: Client, title: string) {
    const { url, tenant } = client.options;
    this.#client = client;
    this.title = title;
    this.live = new Live({
      url,
      tenant,
      WebSocket,
      // Read afresh, since `sluice up` and other commands replace the tokens that they keep.
      token: async () => {
        this.#client = await proven(await connect({ ...options, tenant }));
        return this.#client.options.token;
      },
      onStatus: (status, error) => {
        this.status = status;
        this.trouble = error;
        this.onNews(status === 'live' ? undefined : []);
      },
    });
    this.live.changes({ onReset: () => this.onNews(), onChanges: (changes) => this.onNews(changes) });
  }

  get refusal(): Error | undefined {
    return this.status === 'closed' ? this.trouble : undefined;
  }

  call<Id extends OperationId>(id: Id, input?: Partial<InputOf<Id>>): Promise<ResponseOf<Id>> {
    return this.#client.call(id, { ...input, signal: this.#closing.signal });
  }

  close(): void {
    this.#closing.abort();
    if (this.status !== 'closed') this.live.close();
  }
}
