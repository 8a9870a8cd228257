import type { Command } from 'commander';
import type { ModelView } from '#contracts/operations/models';
import { type ConnectionOptions, connectToTenant, remote } from './connection.ts';
import { moment, report, table } from './output.ts';

const NONE = 'No models. Add one under `models` in the tenant file, then run: sluice apply FILE';
const HEADINGS = ['MODEL', 'HEALTH', 'WHERE', 'PRICE IN/OUT', 'CONTEXT', 'FALLBACK'];

function rowOf({ name, health, local, price, contextTokens, fallback }: ModelView): string[] {
  const priced = price ? `${price.input}/${price.output}` : 'none';
  return [name, health, local ? 'local' : 'remote', priced, `${contextTokens}`, fallback.join(', ')];
}

export function addModelCommands(program: Command): void {
  remote(program, 'models', 'list the models, and whether each is answering').action(
    async (options: ConnectionOptions) => {
      report(options, await (await connectToTenant(options)).call('listModels', {}), ({ items }) => [
        ...(items.length > 0 ? table(HEADINGS, items.map(rowOf)) : [NONE]),
        ...items.flatMap(({ name, lastError }) =>
          lastError ? ['', `${name} last failed at ${moment(lastError.at)}: ${lastError.message}`] : [],
        ),
      ]);
    },
  );
}
