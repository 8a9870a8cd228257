import type { Mode } from '../work.ts';

export const runLoop: Mode = async function* (work) {
  yield { output: work.request, cites: [] };
};
