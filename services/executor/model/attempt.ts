import type { JsonObject } from '#contracts/json';
import type { Tariff, Tokens } from '#contracts/tariffs';
import type { Call } from '../kind.ts';
import type { Endpoint } from './describe.ts';
import type { Exchange } from './exchange.ts';
import type { Adapter } from './protocols.ts';

/** One effect is one attempt at one model. */
export interface Attempt {
  call: Call;
  args: JsonObject;
  endpoint: Endpoint;
  tariff: Tariff;
  adapter: Promise<Adapter>;
  exchange: Exchange;
  /** What has been used so far. The tool keeps it true at every moment, since the call can be cut short at any. */
  count(): Tokens & { estimated?: true };
}
