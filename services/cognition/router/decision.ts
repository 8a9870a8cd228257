// Local first: what is settled, and recorded, before any model is called.
import type { Cost } from '#contracts/connectors/tool-settings';
import type { JsonObject } from '#contracts/json';
import { estimateTokens, type GenerateArgs, type ModelCard } from '#contracts/models';
import type { RecordedAnswer, Routing } from '#contracts/routing';
import { costOf } from '#contracts/tariffs';
import { RunFailure, type Work } from '../work.ts';

/** The kind of its journal entry. */
const ROUTE = 'route';

interface Decision {
  /** What serves in place of a model, if anything does. */
  workflow?: string;
  recorded?: RecordedAnswer;
  /** The models that may be tried, in order. */
  models: { name: string; local: boolean }[];
  /** With the longest answer allowed. */
  estimate: Cost;
  avoided: Cost;
}

export type Request = GenerateArgs & { model: string };

function figuresOf({ estimate, avoided }: Decision): Record<string, number> {
  return {
    estimatedTokens: estimate.tokens ?? 0,
    estimatedMoney: estimate.money ?? 0,
    avoidedTokens: avoided.tokens ?? 0,
    avoidedMoney: avoided.money ?? 0,
  };
}

/** The model and its fallbacks, with those known to be failing last. */
function cardsFor({ models }: Work, model: string): ModelCard[] {
  const first = models.find(({ name }) => name === model);
  if (!first)
    throw new RunFailure(`The tenant has no model named ${model}. Add it under "models:" in the tenant file.`);
  const cards = [...new Set([model, ...first.fallback])].flatMap((wanted) =>
    models.filter(({ name }) => name === wanted),
  );
  return cards.toSorted((a, b) => Number(a.health === 'failing') - Number(b.health === 'failing'));
}

/** `trimmed` is what would be sent in place of `request`. A later worker finds the same, whatever has changed. */
export function decide(
  work: Work,
  key: string,
  request: Request,
  trimmed: Request,
  routing: Routing,
): Promise<Decision> {
  async function find(): Promise<Decision> {
    const cards = cardsFor(work, request.model);
    const first = cards.find(({ local }) => local || !routing.localOnly);
    const models = cards.map(({ name, local }) => ({ name, local }));
    if (!first) return { models, estimate: {}, avoided: {} };

    const body = { args: { ...trimmed, model: first.name } as JsonObject };
    const { found } = routing.reuse ? await work.operate('findAnswer', { params: { runId: work.runId }, body }) : {};
    if (found) return { recorded: found, models: [], estimate: {}, avoided: found.cost };

    const input = estimateTokens(trimmed);
    const output = Math.min(first.maxOutputTokens, request.maxOutputTokens ?? first.maxOutputTokens);
    const saved = trimmed === request ? 0 : Math.max(0, estimateTokens(request) - input);
    return {
      models,
      estimate: costOf(first.price, { input, output }),
      avoided: costOf(first.price, { input: saved, output: 0 }),
    };
  }
  return work.once(`${key}/route`, ROUTE, find, figuresOf);
}

/** Notes that a workflow serves in the agent's place. What that avoids is at least the reading of the request. */
export function noteShortcut(work: Work): void {
  const { standsFor: agent, name: workflow } = work.task;
  if (!agent) return;
  const price = work.models.find(({ name }) => name === agent.model)?.price;
  const avoided = costOf(price, { input: estimateTokens([agent.instructions, work.request]), output: 0 });
  const decision: Decision = { workflow, models: [], estimate: {}, avoided };
  work.note({ key: 'shortcut', kind: ROUTE, value: decision as never, figures: figuresOf(decision) });
}
