import type { Command } from 'commander';
import type { TokenKey } from '#contracts/identity';
import { type ConnectionOptions, connect, remote } from './connection.ts';
import { pageLines, report, when } from './output.ts';

const keyLines = pageLines<TokenKey>('keys', ['GENERATION', 'STATE', 'SIGNS FROM', 'KID'], (key) => [
  `${key.generation}`,
  key.state,
  when(key.signsFrom),
  key.kid,
]);

export function addTokenKeyCommands(program: Command): void {
  const tokenKey = program.command('token-key').description('list, rotate and retire the keys that sign tokens');

  for (const [name, id, description] of [
    ['list', 'listTokenKeys', 'list the keys'],
    ['rotate', 'rotateTokenKey', 'sign with a new key; tokens already issued stay good'],
  ] as const) {
    remote(tokenKey, name, description).action(async (options: ConnectionOptions) => {
      report(options, await (await connect(options)).call(id), keyLines);
    });
  }

  remote(tokenKey, 'retire <generations...>', 'after a leak: destroy keys, and void every token they signed').action(
    async (generations: string[], options: ConnectionOptions) => {
      const body = { generations: generations.map(Number) };
      report(options, await (await connect(options)).call('retireTokenKeys', { body }), (page) => [
        ...keyLines(page),
        'Every token that those keys signed is now void, perhaps your own too.',
      ]);
    },
  );
}
