import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { DescribeRequest, Tool } from '#contracts/dispatch';
import type { FieldError } from '#contracts/problems';
import type { Bus } from '#infra/bus/bus';
import type { StoredCatalog } from './catalog.ts';
import { compileToolSchema } from './tool-schema.ts';

/**
 * Asks the executor what tools a connector has, and checks their schemas. A broken schema in the tenant's own file is
 * an error. One that an upstream listed disables that tool alone.
 */
export async function describeConnector(
  bus: Bus,
  request: DescribeRequest,
): Promise<{ catalog: StoredCatalog; errors: FieldError[] }> {
  const { tools: described, needs, errors, warnings } = await bus.call('executor.describe', request);
  const declared = request.listing === undefined;
  const tools: Tool[] = [];
  for (const tool of described) {
    try {
      compileToolSchema(tool.input, declared);
      tools.push(tool);
    } catch (error) {
      const message = `is not a usable JSON Schema: ${(error as Error).message.replace('strict mode: ', '')}`;
      if (declared) errors.push({ path: ['tools', tool.name.slice(request.name.length + 1), 'input'], message });
      else warnings.push(`${tool.name} is disabled: its input ${message}`);
    }
    await yieldTurn();
  }
  return {
    catalog: { tools, needs, warnings, ready: !needs },
    errors: errors.map(({ path, message }) => ({ path: ['connectors', request.name, ...path], message })),
  };
}
