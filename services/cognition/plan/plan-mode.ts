import type { Mode } from '../work.ts';

export const runPlanMode: Mode = async function* (work) {
  yield { output: work.request, cites: [] };
};
