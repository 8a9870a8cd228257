import { setImmediate as yieldTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { DescribeRequest, Tool } from '#contracts/dispatch';
import { type JsonObject, sha256 } from '#contracts/json';
import { describeField, type FieldError } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import { compilesQuickly, compileToolSchema } from '#infra/tool-schema';
import type { StoredCatalog } from './catalog.ts';

/** An OpenAPI document may have to wait for others to be read. */
const DESCRIBE_TIMEOUT_MS = 100_000;

/** Schemas that have compiled, so that listing or applying the same tools again is quick. */
const sound = new LRUCache<string, true>({ max: 20_000 });

/**
 * Asks the executor what tools a connector has, and checks their schemas. A broken schema in the tenant's own file is
 * an error. One that an upstream listed disables that tool alone.
 */
export async function describeConnector(
  bus: Bus,
  request: DescribeRequest,
): Promise<{ catalog: StoredCatalog; errors: FieldError[] }> {
  const description = await bus.call('executor.describe', request, { timeoutMs: DESCRIBE_TIMEOUT_MS });
  const { needs, errors, warnings } = description;
  const declared = request.listing === undefined;
  if (!declared && errors.length > 0) throw new Error(`${errors.map(describeField).join('; ')}.`);

  const tools: Tool[] = [];
  for (const tool of description.tools) {
    // The executor writes these schemas itself, of keywords that it has checked. Each is compiled at its first call.
    const fault = request.connector.kind === 'openapi' ? undefined : await faultIn(tool.input, declared);
    // MCP clients compile these as they list, and one that is broken fails their whole list.
    const outputFault = tool.output && !declared ? await faultIn(tool.output, false) : undefined;
    if (outputFault) warnings.push(`${tool.name} is disabled: its output ${outputFault}`);
    else if (!fault) tools.push(tool);
    else if (!declared) warnings.push(`${tool.name} is disabled: its input ${fault}`);
    else errors.push({ path: ['tools', tool.name.slice(request.name.length + 1), 'input'], message: fault });
  }
  // The faults of the connector that is made from `models` already have their paths in the file.
  const within = request.connector.kind === 'model' ? [] : ['connectors', request.name];
  return {
    catalog: { tools, needs, warnings, ready: !needs },
    errors: errors.map(({ path, message }) => ({ path: [...within, ...path], message })),
  };
}

async function faultIn(schema: JsonObject, strict: boolean): Promise<string | undefined> {
  const key = sha256(JSON.stringify([schema, strict]));
  // An upstream's vast schema would stall every tenant here. If it is broken, its calls are refused.
  if (sound.get(key) || (!strict && !compilesQuickly(schema))) return undefined;
  await yieldTurn();
  try {
    compileToolSchema(schema, strict);
    sound.set(key, true);
    return undefined;
  } catch (error) {
    return `is not a usable JSON Schema: ${(error as Error).message.replace('strict mode: ', '')}`;
  }
}
