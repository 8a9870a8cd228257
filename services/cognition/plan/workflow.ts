import type { Mode } from '../work.ts';

export const runWorkflow: Mode = async function* (work) {
  yield { output: work.request, cites: [] };
};
