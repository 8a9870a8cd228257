// The loop's own tools. None of them is an effect, and their names have no `_`, so no tenant's tool can have one.
import type { Static, TSchema } from 'typebox';
import type { JsonObject } from '#contracts/json';
import type { GenerateArgs } from '#contracts/models';
import { Problem } from '#contracts/problems';
import { parse } from '#contracts/validate';
import { type Outcome, refusal } from './outcome.ts';

export type Definition = NonNullable<GenerateArgs['tools']>[number];

export interface BuiltIn {
  definition: Definition;
  /** With the same key it gives the same outcome, and causes nothing new. */
  run(args: JsonObject, key: string): Promise<Outcome>;
}

/** `schema` must be a constant, since its validator is kept for as long as the process lives. */
export function builtIn<Schema extends TSchema>(
  name: `sluice-${string}`,
  description: string,
  schema: Schema,
  run: (args: Static<Schema>, key: string) => Outcome | Promise<Outcome>,
): BuiltIn {
  return {
    definition: { name, description, input: schema as object as JsonObject },
    async run(written, key) {
      let args: Static<Schema>;
      try {
        args = parse(schema, written);
      } catch (error) {
        if (error instanceof Problem) return refusal(error.message);
        throw error;
      }
      return run(args, key);
    },
  };
}
