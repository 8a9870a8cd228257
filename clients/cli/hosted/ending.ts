// A sealed run in words, for the commands and for `sluice tui`.
import type { RunView } from '#contracts/views';

function costOf({ cost }: RunView): string[] {
  if (!cost) return [];
  const money = cost.money > 0 ? `, cost ${Number(cost.money.toPrecision(3))}` : '';
  return [`${cost.estimated ? 'about ' : ''}${cost.tokens} tokens${money}`];
}

export function answerOf({ output }: RunView): string | undefined {
  return typeof output === 'string' ? output : JSON.stringify(output, null, 2);
}

export function endingLines(run: RunView): string[] {
  const { id, state, failure, stopReason, verdict, ruling, unheard } = run;
  const why = state === 'FAILED' && stopReason !== 'failed' ? ` (${stopReason})` : '';
  return [
    ...(failure ? failure.split('\n') : state === 'FAILED' ? (ruling?.faults ?? []) : []),
    ...(unheard ? [`Messages that the agent did not get: ${unheard}.`] : []),
    [`${id} ${state}${why}`, ...(verdict ? [`answer ${verdict}`] : []), ...costOf(run)].join(', '),
  ];
}
