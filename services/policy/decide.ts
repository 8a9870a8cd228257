// One question, from digests to verdicts: select the rules, extract the facts, ask the Rego, word its answer.
import type { ReplyOf } from '#contracts/bus';
import type { PolicyQuestion } from '#contracts/policy';
import type { Engine } from './engine.ts';
import { factsFor } from './facts.ts';
import { hasFloor, withFloor } from './floor/index.ts';
import type { LayerCache } from './layer-cache.ts';
import type { Module, Modules } from './modules.ts';
import type { Selection } from './selection.ts';
import type { SlowLane } from './slow-lane.ts';
import { type Report, verdictOf } from './verdicts.ts';
import { isQuick } from './work.ts';

export interface Judge {
  cache: LayerCache;
  engine: Engine;
  slowLane: SlowLane;
  modules: Modules;
}

function readsWithheld(selections: Selection[], question: PolicyQuestion): boolean {
  const { withheld } = question;
  if (!withheld) return false;
  const facts = selections.flatMap(({ reads }) => [...reads.keys()]);
  return (
    hasFloor(question) ||
    selections.some(({ module }) => module) ||
    facts.some((fact) => fact.startsWith('args.') && withheld.includes(fact.split('.')[1] as string))
  );
}

export async function decide(
  question: PolicyQuestion,
  { cache, engine, slowLane, modules }: Judge,
): Promise<ReplyOf<'policy.decide'>> {
  if (question.layers) cache.remember(question.layers);
  const digests = [...question.covenant, ...question.capability];
  const selections = digests.map((digest) => cache.selectionFor(digest, question));
  if (!selections.every((selection): selection is Selection => selection !== undefined)) {
    return { missing: [...new Set(digests.filter((_, index) => !selections[index]))] };
  }
  if (readsWithheld(selections, question)) return { needsWithheld: true };
  if (question.modules) modules.remember(question.modules);
  const moduled = selections.filter(({ module }) => module).map(({ module }) => module as Module);
  const missingModules = moduled.map(({ digest }) => digest).filter((digest) => !modules.has(digest));
  if (missingModules.length > 0) return { missingModules };
  const covenant = selections.slice(0, question.covenant.length);
  const capability = selections.slice(question.covenant.length);

  const facts = factsFor(selections, question);
  const lane = isQuick(selections, facts) ? engine : slowLane;
  const reports = await lane.evaluate<{ covenant: Report; capability: Report }>('sluice/layers/decision', {
    ...facts.input,
    covenant: covenant.map(({ input }) => input),
    capability: capability.map(({ input }) => input),
  });

  let verdict = verdictOf(reports.covenant, covenant, question.tool.name, facts.lapsed);
  if (moduled.length > 0) verdict = await modules.tighten(verdict, moduled, question);
  return {
    decision: {
      covenantVersion: question.covenantVersion,
      covenant: hasFloor(question) ? await withFloor(verdict, question) : verdict,
      capability: verdictOf(reports.capability, capability, question.tool.name, facts.lapsed),
    },
  };
}
