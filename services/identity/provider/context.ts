import type { IncomingMessage } from 'node:http';
import type Provider from 'oidc-provider';
import type { Happening } from '#contracts/identity';
import type { Database } from '#infra/database/database';
import type { Logger } from '#infra/log';
import type { Clients } from '../clients.ts';
import type { People } from '../people.ts';
import type { SigningKeys } from '../signing-keys.ts';
import type { ProviderKey } from './provider-key.ts';
import type { Throttle } from './throttle.ts';

export type Middleware = Parameters<Provider['use']>[0];
export type Context = Parameters<Middleware>[0];

/** What the provider stands on. */
export interface Parts {
  db: Database;
  keys: SigningKeys;
  people: People;
  clients: Clients;
  key: ProviderKey;
  throttle: Throttle;
  log: Logger;
}

/** What is known of one relayed request, beside its HTTP. */
export interface Exchange {
  address: string;
  startedAt: number;
  happenings: Happening[];
}

export const exchanges = new WeakMap<IncomingMessage, Exchange>();

export function exchangeOf({ req }: { req: IncomingMessage }): Exchange {
  return exchanges.get(req) as Exchange;
}
