import { type Command, InvalidArgumentError, Option } from 'commander';
import { evalLimits } from '#contracts/eval-limits';
import { remote } from './connection.ts';
import type { EvalOptions } from './evals/run.ts';

const MAX_AT_ONCE = 64;

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function addEvalCommands(program: Command): void {
  const trying = ['candidate', 'repeat', 'case', 'baseline', 'rival', 'save'];
  remote(
    program,
    'eval [files...]',
    'try agents against recorded tool results; with no file, against the required cases',
  )
    .option('--candidate <file>', 'try them as this tenant file has them, without applying it')
    .option('--repeat <times>', 'run each case this often', wholeNumber(1, evalLimits.repeat))
    .option('--case <names...>', 'only these cases')
    .option('--baseline <file>', 'compare with saved results')
    .addOption(new Option('--rival <agent>', 'compare with this agent, on the same cases').conflicts('baseline'))
    .option('--tolerance <percent>', 'how much more it may use than the baseline or rival', wholeNumber(0, 100_000), 25)
    .option('--save <file>', 'save the results as a baseline, if all is well')
    .option('--at-once <runs>', 'how many to run at a time', wholeNumber(1, MAX_AT_ONCE), 4)
    .addOption(new Option('--record <run>', 'instead, print a past run as a case').conflicts(trying))
    .action(async (files: string[], options: EvalOptions) => (await import('./evals/run.ts')).runEvals(files, options));
}
