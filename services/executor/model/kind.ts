import { LRUCache } from 'lru-cache';
import type { ModelConnector } from '#contracts/connectors/model';
import type { Spending } from '#contracts/dispatch';
import type { JsonObject } from '#contracts/json';
import type { ModelFailure } from '#contracts/models';
import { chosenFrom, costOf, type Tariff, tariffOf } from '#contracts/tariffs';
import { notSent } from '../fault.ts';
import type { Account, Answer, Kind, Verdict } from '../kind.ts';
import type { Egress } from '../network/egress.ts';
import type { Attempt } from './attempt.ts';
import { type Endpoint, errorsIn, type ModelTarget, NOT_CONFIGURED, patternErrors, toolsOf } from './describe.ts';
import { embed } from './embed.ts';
import { Exchange, fetchInExchange } from './exchange.ts';
import { generate } from './generate.ts';
import { type Adapter, protocols } from './protocols.ts';
import { failureOf, Refusal } from './refusal.ts';

const NOTHING = { input: 0, output: 0 };

export function modelKind(egress: Egress): Kind<ModelConnector, ModelTarget> {
  // An adapter builds its validators when it is made, which takes longer than a call. It holds no key.
  const adapters = new LRUCache<string, Promise<Adapter>, Endpoint>({
    max: 1000,
    memoMethod(_key, _stale, { context: endpoint }) {
      const { origin, pathname } = new URL(endpoint.baseUrl);
      return protocols[endpoint.protocol].open(endpoint, origin + pathname.replace(/\/+$/, ''), fetchInExchange);
    },
  });

  return {
    secretsIn: ['models'],

    async describe(connector, { reach }) {
      const errors = [...errorsIn(connector.models, reach), ...(await patternErrors(connector.masks))];
      return errors.length > 0 ? { errors } : { errors, tools: toolsOf(connector) };
    },

    async call({ tool, endpoints }, call) {
      const args: JsonObject = JSON.parse(call.dispatch.args);
      const endpoint = chosenFrom(endpoints, args);
      if (!endpoint) throw notSent(NOT_CONFIGURED);
      const exchange = new Exchange(egress, call, endpoint);
      const attempt: Attempt = {
        call,
        args,
        endpoint,
        exchange,
        tariff: tariffOf(call.dispatch.route, args) as Tariff,
        adapter: adapters.memo(JSON.stringify(endpoint), { context: endpoint }),
        count: () => NOTHING,
      };
      call.onCutShort = () => exchange.end();
      call.account = (verdict) => ({
        usage: spendingOf(attempt),
        health: exchange.begun ? healthIn(verdict) : undefined,
      });
      call.limitTime(endpoint.timeoutMs);
      try {
        const result = JSON.stringify(await (tool === 'embed' ? embed(attempt) : generate(attempt)));
        return { state: 'SUCCEEDED', result, quotesUpstream: endpoint.browses === true };
      } catch (error) {
        const failure = failureOf(error);
        if (!(failure instanceof Refusal)) throw exchange.fault ?? failure;
        if (attempt.count().output === 0) attempt.count = () => NOTHING;
        return answerTo(failure, endpoint);
      } finally {
        exchange.end();
      }
    },
  };
}

function spendingOf({ exchange, tariff, count }: Attempt): Spending {
  const tokens = exchange.sent ? count() : NOTHING;
  return { ...costOf(tariff.price, tokens), model: tariff.name, ...('estimated' in tokens && { estimated: true }) };
}

function healthIn({ error, result }: Verdict): Account['health'] {
  if (!error) return 'healthy';
  const { status, tooLong }: Partial<ModelFailure> = JSON.parse(result ?? '{}');
  return error.code === 'aborted' || tooLong || status === 400 || status === 422 ? undefined : 'failing';
}

function answerTo({ status, said, failure }: Refusal, { name, browses = false }: Endpoint): Answer {
  const code = status >= 400 && status < 500 ? 'upstream_refused' : 'upstream_error';
  const detail = status < 400 ? ' Redirects are not followed.' : said && ` It said: ${said}`;
  const error = { code, message: `The provider of the model ${name} answered ${status}.${detail}` } as const;
  return { state: 'FAILED', result: JSON.stringify(failure), error, quotesUpstream: browses };
}
