import type { GenerateArgs, Generation } from '#contracts/models';
import type { Routing } from '#contracts/routing';
import { type CallOptions, RunFailure, type Work } from '../work.ts';

/** Every model that was tried said that the input does not fit its context. */
export class TooLong extends RunFailure {}

/** The only way that cognition calls a model. Throws a `RunFailure` when none will answer. */
export async function generate(
  work: Work,
  key: string,
  args: GenerateArgs & { model: string },
  options: Routing & CallOptions = {},
): Promise<Generation> {
  const called = await work.call(key, 'model.generate', args as never, options);
  if (called.state === 'SUCCEEDED') return JSON.parse(called.result as string);
  throw new RunFailure(called.state === 'DENIED' ? called.reason : called.error?.message);
}
