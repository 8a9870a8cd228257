// One question, from digests to verdicts: select the rules, extract the facts, ask the Rego, word its answer.
import type { ReplyOf } from '#contracts/bus';
import type { PolicyQuestion, Verdict } from '#contracts/policy';
import type { Engine } from './engine.ts';
import { factsFor } from './facts.ts';
import { LayerCache } from './layer-cache.ts';
import type { LayerInput, Selection } from './selection.ts';
import { SlowLane } from './slow-lane.ts';
import { type Report, unruled, verdictOf } from './verdicts.ts';
import { Estimate } from './work.ts';

/** About a millisecond. */
const FAST_LANE_WORK = 200_000;

type List = 'covenant' | 'capability';

function tooCostly(selections: Selection[], tool: string): Verdict {
  const names = [...new Set(selections.map(({ name }) => name))].join(' and ');
  return unruled(
    'deny',
    `Checking ${tool} against ${names} would take too long. Send smaller arguments, or use fewer conditions and patterns.`,
  );
}

export class Decider {
  readonly #engine: Engine;
  readonly #cache: LayerCache;
  readonly #slowLane = new SlowLane();

  constructor(engine: Engine, cache: LayerCache = new LayerCache()) {
    this.#engine = engine;
    this.#cache = cache;
  }

  async decide(question: PolicyQuestion): Promise<ReplyOf<'policy.decide'>> {
    if (question.layers) this.#cache.remember(question.layers);
    const missing = new Set<string>();
    const lists = {
      covenant: this.#select('covenant', question, missing),
      capability: this.#select('capability', question, missing),
    };
    if (missing.size > 0) return { missing: [...missing] };

    const facts = factsFor([...lists.covenant, ...lists.capability], question);
    const estimate = new Estimate(facts);
    const work = { covenant: estimate.workOf(lists.covenant), capability: estimate.workOf(lists.capability) };
    if (estimate.reading + work.covenant + work.capability > FAST_LANE_WORK) await this.#slowLane.turn();

    // Each list has the allowance to itself, so that a costly capability is not blamed on the covenant.
    const inputOf = (list: List): LayerInput[] =>
      work[list] > estimate.allowance ? [] : lists[list].map(({ input }) => input);
    const reports = this.#engine.evaluate<Record<List, Report>>('sluice/layers/decision', {
      ...facts,
      covenant: inputOf('covenant'),
      capability: inputOf('capability'),
    });
    const { covenantVersion, tool } = question;
    const verdictOn = (list: List): Verdict =>
      work[list] > estimate.allowance
        ? tooCostly(lists[list], tool.name)
        : verdictOf(reports[list], lists[list], tool.name);
    return { decision: { covenantVersion, covenant: verdictOn('covenant'), capability: verdictOn('capability') } };
  }

  #select(list: List, question: PolicyQuestion, missing: Set<string>): Selection[] {
    const selections: Selection[] = [];
    for (const digest of question[list]) {
      const selection = this.#cache.selectionFor(digest, question);
      if (selection) selections.push(selection);
      else missing.add(digest);
    }
    return selections;
  }
}
