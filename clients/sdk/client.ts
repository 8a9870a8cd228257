import {
  type InputOf,
  type Operation,
  type OperationId,
  operations,
  type ResponseOf,
  TENANT_HEADER,
} from '#contracts/operations';
import { Problem, type ProblemDocument } from '#contracts/problems';

export interface ClientOptions {
  url: string;
  token: string;
  /** Only the operator needs this. Every other token names its tenant. */
  tenant?: string;
  /** How long to wait for each answer. By default, for as long as the server takes. */
  timeoutMs?: number;
}

/** Any operation of the public API, by its id. A refusal is thrown as a `Problem`. */
export class Client {
  readonly options: ClientOptions;

  constructor(options: ClientOptions) {
    this.options = options;
  }

  with(changes: Partial<ClientOptions>): Client {
    return new Client({ ...this.options, ...changes });
  }

  async call<Id extends OperationId>(id: Id, input: Partial<InputOf<Id>> = {}): Promise<ResponseOf<Id>> {
    return (await (await this.send(id, input)).json()) as ResponseOf<Id>;
  }

  /** The response unread: for a stream, or to keep a result's large numbers exact. */
  async send<Id extends OperationId>(
    id: Id,
    { params, query, body, idempotencyKey }: Partial<InputOf<Id>> = {},
  ): Promise<Response> {
    const { method, path }: Operation = operations[id];
    const { url: base, token, tenant, timeoutMs } = this.options;
    const url = new URL(
      base.replace(/\/$/, '') + path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(Object(params)[name])),
    );
    for (const [name, value] of Object.entries(query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, `${value}`);
    }

    const response = await fetch(url, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(tenant && { [TENANT_HEADER]: tenant }),
        ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      signal: timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs),
    }).catch((cause: Error) => {
      throw new Error(`Cannot reach Sluice at ${base}: ${((cause.cause ?? cause) as Error).message}`, { cause });
    });
    if (response.ok) return response;
    if (!response.headers.get('content-type')?.startsWith('application/problem+json')) {
      throw new Error(`${base} answered ${response.status}, and is not Sluice.`);
    }
    throw Problem.from((await response.json()) as ProblemDocument);
  }
}
