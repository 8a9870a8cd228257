import { Client, ProtocolError, type RequestOptions, type Transport } from '@modelcontextprotocol/client';
import type { Pool } from 'undici';
import { limits } from '#contracts/limits';
import { Fault } from '../fault.ts';
import type { Call } from '../kind.ts';
import { ChildTransport } from './child-transport.ts';
import { Exchange, Exchanges, TICKET } from './exchanges.ts';
import { HttpTransport } from './http-transport.ts';
import type { Server, UpstreamTool } from './target.ts';

const IDEMPOTENCY_KEY = 'sluice/idempotency-key';
/** How long a server has to end a stream that it has answered on. */
const LINGER_MS = 1000;

/** One connection to one server. It is never remade: once `onEnd` is told, the next call opens another. */
export class Session {
  readonly #exchanges = new Exchanges();
  readonly #client: Promise<Client>;
  #transport?: Transport & { fault?: Fault };
  #closed = false;
  serverInfo?: object;

  constructor(server: Server, pool: (origin: string) => Pool, onEnd: () => void) {
    this.#client = this.#connect(server, pool).then((client) => {
      this.serverInfo = client.getServerVersion();
      client.onclose = onEnd;
      return client;
    });
    this.#client.catch(onEnd);
  }

  /** The response, as the server wrote it. */
  callTool(call: Call, { name, mirrored }: UpstreamTool): Promise<string> {
    const { args, effectId } = call.dispatch;
    const params = { name, arguments: JSON.parse(args), _meta: { [IDEMPOTENCY_KEY]: effectId } };
    // Given a definition, the client neither looks the tool up nor sends the call again when headers are refused.
    const toolDefinition = { name, inputSchema: { type: 'object' as const, ...mirrored } };
    return this.#exchange(call, { 'idempotency-key': effectId }, (client, options) =>
      client.callTool(params, { ...options, toolDefinition }),
    );
  }

  listPage(call: Call, cursor?: string): Promise<string> {
    return this.#exchange(call, {}, (client, options) =>
      client.request({ method: 'tools/list', params: { cursor } }, options),
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#transport?.close();
  }

  async #connect(server: Server, pool: (origin: string) => Pool): Promise<Client> {
    try {
      if ('url' in server) return await this.#shakeHands(new HttpTransport(server, pool, this.#exchanges), 'auto');
      // Some older programs exit or fall silent at a probe for the 2026 protocol, so they are greeted the old way first.
      return await this.#shakeHands(new ChildTransport(server, this.#exchanges), 'legacy').catch(async (error) => {
        await this.#transport?.close();
        if (!(error instanceof ProtocolError) || this.#closed) throw error;
        return this.#shakeHands(new ChildTransport(server, this.#exchanges), 'auto');
      });
    } catch (error) {
      throw this.#faultOf(error as Error, 'The MCP handshake failed.');
    }
  }

  async #shakeHands(transport: Transport, mode: 'auto' | 'legacy'): Promise<Client> {
    this.#transport = transport;
    const client = new Client(
      { name: 'sluice', version: '1' },
      { versionNegotiation: { mode }, inputRequired: { autoFulfill: false } },
    );
    await client.connect(transport);
    return client;
  }

  async #exchange(
    call: Call,
    headers: Record<string, string>,
    request: (client: Client, options: RequestOptions) => Promise<unknown>,
  ): Promise<string> {
    const exchange = new Exchange(call);
    call.onCutShort = () => exchange.end();
    const client = await this.#client;
    const ticket = this.#exchanges.open(exchange);
    const failure = await request(client, {
      headers: { ...headers, [TICKET]: ticket },
      signal: exchange.signal,
      // The call keeps its own time.
      timeout: 2 * limits.maxToolTimeoutMs,
      onprogress: ({ progress, total }) => call.progress({ done: progress, total }),
    }).catch((error: unknown) => error);
    this.#exchanges.close(ticket);
    setTimeout(() => exchange.end(), LINGER_MS).unref();

    if (exchange.response !== undefined) return exchange.response;
    throw exchange.fault ?? this.#faultOf(failure, 'The upstream gave no usable answer.');
  }

  /** The client wraps what a transport throws, and its own messages can quote the server. */
  #faultOf(error: unknown, message: string): Fault {
    for (let cause = error; cause instanceof Error; cause = cause.cause) {
      if (cause instanceof Fault) return cause;
    }
    const quote = error instanceof ProtocolError ? error.message : undefined;
    if (!quote && this.#transport?.fault) return this.#transport.fault;
    // A JSON parser quotes a few characters of its input, which could be part of a secret that scrubbing would miss.
    const unparsed = error instanceof SyntaxError || (error as Error).cause instanceof SyntaxError;
    return new Fault('upstream_error', message, error instanceof Error && !unparsed ? error.message : '');
  }
}
