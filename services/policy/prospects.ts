// The best verdict that any call of a tool could get. The Rego decides that too, on the layers as they would read if
// every condition that varies from call to call went the caller's way.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ReplyOf } from '#contracts/bus';
import { type Rule, testsOf } from '#contracts/covenant';
import type { Layer, PolicyQuestion, ProspectQuestion, Verdict } from '#contracts/policy';
import type { Judge } from './decide.ts';
import { factsFor } from './facts.ts';
import { isReference, select } from './selection.ts';
import type { Report } from './verdicts.ts';
import { isQuick } from './work.ts';

const SLICE_MS = 5;
/** What stays the same for every call of one tool in one run. Labels do not: they rise. */
const FIXED = /^(tool\.|run\.owner$|run\.context\.)/;

/** A rule with only its fixed conditions, and whether it had others. */
function fixedPartOf(rule: Rule): { rule: Rule; varies: boolean } {
  const all = Object.entries(rule.when ?? {});
  const fixed = all.filter(
    ([fact, condition]) =>
      FIXED.test(fact) &&
      testsOf(fact, condition).every(({ operand }) => !isReference(operand) || FIXED.test(operand.$from)),
  );
  return { rule: { ...rule, when: Object.fromEntries(fixed) }, varies: fixed.length < all.length };
}

/** A deny that varies is escaped. So is an ask, unless the caller is `asking`: it may be the only way in. */
function atBest(layer: Layer, asking: boolean): Layer {
  const parts = layer.rules.map(fixedPartOf);
  const kept = parts.filter(({ rule, varies }) => !varies || rule.allow || (asking && rule.ask));
  return { ...layer, rules: kept.map(({ rule }) => rule) };
}

export async function prospects(
  { tools, run, layers }: ProspectQuestion,
  { engine, slowLane }: Pick<Judge, 'engine' | 'slowLane'>,
): Promise<ReplyOf<'policy.prospects'>> {
  const [unasked = [], asked = []] = [false, true].map((asking) =>
    Object.values(layers).map((layer) => atBest(layer, asking)),
  );
  // Most tools are named by the same rules as many others.
  const known = new Map<string, Verdict['verdict']>();

  async function verdictOn(tool: PolicyQuestion['tool'], best: Layer[]): Promise<Verdict['verdict']> {
    const selections = best.map((layer) => select(layer, tool.name));
    const key = JSON.stringify([
      best === asked,
      { ...tool, name: undefined },
      selections.map(({ rules }) => [...rules.keys()]),
    ]);
    if (!known.has(key)) {
      const facts = factsFor(selections, { tool, run, args: {} } as PolicyQuestion);
      const lane = isQuick(selections, facts) ? engine : slowLane;
      const input = { ...facts.input, covenant: selections.map((selection) => selection.input), capability: [] };
      known.set(key, (await lane.evaluate<{ covenant: Report }>('sluice/layers/decision', input)).covenant.verdict);
    }
    return known.get(key) as Verdict['verdict'];
  }

  const verdicts: Verdict['verdict'][] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const tool of tools) {
    const verdict = await verdictOn(tool, unasked);
    verdicts.push(verdict === 'deny' ? await verdictOn(tool, asked) : verdict);
    if (performance.now() > sliceEnd) sliceEnd = await nextTurn().then(() => performance.now() + SLICE_MS);
  }
  return { verdicts };
}
