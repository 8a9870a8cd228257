// A tool's input schema is a tenant's or an upstream's code, run on the gateway. It gets a validator of its own, and
// a time limit if it can take more than linear time.
import { createContext, Script } from 'node:vm';
import { Ajv, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import type { JsonObject } from '#contracts/json';
import { limits } from '#contracts/limits';
import { invalid } from '#contracts/problems';
import { fieldErrorOf } from '#contracts/validate';

type Draft = typeof Ajv | typeof Ajv2019 | typeof Ajv2020;

const drafts: Record<string, Draft> = {
  'json-schema.org/draft-06/schema': Ajv,
  'json-schema.org/draft-07/schema': Ajv,
  'json-schema.org/draft/2019-09/schema': Ajv2019,
  'json-schema.org/draft/2020-12/schema': Ajv2020,
};

const SLOW_KEYWORDS = /"(pattern|patternProperties|format|uniqueItems|\$ref|\$dynamicRef|\$recursiveRef)":/;
const sandbox = createContext({});
const runWork = new Script('work()');

function inTime<Result>(work: () => Result): Result {
  sandbox.work = work;
  return runWork.runInContext(sandbox, { timeout: limits.schemaCheckMs });
}

/**
 * Returns a check that throws a problem naming the argument at fault, and changes nothing. Throws if the schema itself
 * is broken. With `strict`, a keyword that means nothing counts as broken, since it was probably meant to restrict.
 */
export function compileToolSchema({ $schema, ...schema }: JsonObject, strict: boolean): (args: JsonObject) => void {
  const draft = $schema === undefined ? Ajv2020 : drafts[`${$schema}`.replace(/^https?:\/\/|#$/g, '')];
  if (!draft) throw new Error(`${$schema} is not a supported draft: use draft-07, 2019-09 or 2020-12`);
  if (schema.$async) throw new Error('$async is not part of JSON Schema');

  const options: Options = {
    strict: false,
    strictSchema: strict,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    multipleOfPrecision: 9,
    logger: false,
    keywords: ['example'],
  };
  const validate = formats.default(new draft(options)).compile(schema);
  const fits = SLOW_KEYWORDS.test(JSON.stringify(schema))
    ? (args: JsonObject): boolean => inTime(() => validate(args))
    : validate;

  return (args) => {
    let fitting: boolean;
    try {
      fitting = fits(args);
    } catch {
      throw invalid(
        [
          {
            path: ['args'],
            message: `could not be checked against the tool's schema within ${limits.schemaCheckMs} ms`,
          },
        ],
        'invalid_arguments',
      );
    }
    if (!fitting) throw invalid([fieldErrorOf(validate.errors ?? [], ['args'])], 'invalid_arguments');
  };
}
