// `sluice connect`, on temporary homes. It opens no connection.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageFile } from '#infra/package-file';
import { apps } from '../../clients/cli/connect/apps.ts';
import { addServer } from '../../clients/cli/connect/settings-file.ts';
import { withoutEndpoint } from '../../clients/cli/flags.ts';
import { scratchFolder } from '../support/backend.ts';
import { cli } from '../support/process.ts';

const url = 'https://sluice.example/mcp';

function fileHolding(content) {
  const file = join(scratchFolder(), 'my settings');
  writeFileSync(file, content);
  return file;
}

test('a desktop app gets the bridge with absolute paths and no token, once', async () => {
  const HOME = scratchFolder();
  const run = (...args) => cli(['connect', ...args], { cwd: HOME, env: { HOME, SLUICE_TOKEN: 'a-token' } });
  const printed = await run('codex', '--url', `${url}/`, '--connector', 'crm', '--print');
  expect([printed.stdout, readdirSync(HOME)]).toEqual([`[mcp_servers.sluice]\nurl = "${url}/crm"\n`, []]);
  expect((await run('cursor', '--url', 'https://a:token@sluice.example')).stderr).toContain('no user name, password');

  const file = apps['claude-desktop'].file({ platform: process.platform, home: HOME, env: {} });
  expect((await run('claude-desktop', '--data', 'my data', '--tenant', 'acme')).stdout).toContain(
    `Added sluice to ${file}`,
  );
  const args = [
    packageFile('dist/cli.js'),
    'mcp',
    '--data',
    expect.stringMatching(/^\/.*\/my data$/),
    '--tenant',
    'acme',
  ];
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
    mcpServers: { sluice: { command: process.execPath, args } },
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await run('claude-desktop', '--data', 'my data', '--tenant', 'acme')).stdout).toContain('already');
});

test.each([
  ['https://a.example/base/mcp/crm/', { url: 'https://a.example/base', connector: 'crm' }],
  ['http://mcp/', { url: 'http://mcp' }],
])('%s is taken as %j', (given, meant) => {
  expect(withoutEndpoint({ url: given })).toEqual(meant);
});

test.each([
  ['claude-desktop', 'darwin', {}, '/h/Library/Application Support/Claude/claude_desktop_config.json'],
  ['claude-desktop', 'win32', { APPDATA: '/r' }, '/r/Claude/claude_desktop_config.json'],
  ['claude-code', 'linux', {}, '/h/.claude.json'],
  ['claude-code', 'linux', { CLAUDE_CONFIG_DIR: '/c' }, '/c/.claude.json'],
  ['codex', 'linux', { CODEX_HOME: '/c' }, '/c/config.toml'],
  ['cursor', 'win32', {}, '/h/.cursor/mcp.json'],
  ['opencode', 'darwin', {}, '/h/.config/opencode/opencode.json'],
  ['pi', 'linux', {}, '/h/.pi/agent/mcp.json'],
])('%s on %s with %j keeps its settings in %s', (app, platform, env, file) => {
  expect(apps[app].file({ platform, home: '/h', env })).toBe(file);
});

test("prefers the packaged Claude Desktop's folder, and opencode's commented file", () => {
  const home = scratchFolder();
  const packaged = join(home, 'AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude');
  for (const folder of [packaged, join(home, '.config/opencode')]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(home, '.config/opencode/opencode.jsonc'), '');
  const machine = { platform: 'win32', home, env: {} };
  expect(apps['claude-desktop'].file(machine)).toBe(join(packaged, 'claude_desktop_config.json'));
  expect(apps.opencode.file(machine)).toMatch(/opencode\.jsonc$/);
});

test.each([
  [
    'cursor',
    '\ufeff{\r\n\t// mine\r\n\t"id": 9007199254740993,\r\n\t"mcpServers": {\r\n\t\t"a": {}, // this one\r\n\t},\r\n}\r\n',
    `\ufeff{\r\n\t// mine\r\n\t"id": 9007199254740993,\r\n\t"mcpServers": {\r\n` +
      `\t\t"sluice": {\r\n\t\t\t"url": "${url}"\r\n\t\t},\r\n\t\t"a": {}, // this one\r\n\t},\r\n}\r\n`,
  ],
  [
    'codex',
    '\ufeff# mine\r\ntext = """\r\n[mcp_servers.sluice]\r\n"""\r\n[mcp_servers.a]\r\nurl = "a" # this one',
    `\ufeff# mine\r\ntext = """\r\n[mcp_servers.sluice]\r\n"""\r\n[mcp_servers.a]\r\nurl = "a" # this one\r\n\r\n[mcp_servers.sluice]\r\nurl = "${url}"\r\n`,
  ],
])("%s's file keeps its comments, its line ends, its mode and a link to it", async (app, before, after) => {
  const file = fileHolding(before);
  chmodSync(file, 0o640);
  symlinkSync(file, `${file} link`);
  const add = () => addServer(`${file} link`, apps[app], 'sluice', { url });
  expect([await add(), await add(), readFileSync(file, 'utf8')]).toEqual([true, false, after]);
  expect([lstatSync(`${file} link`).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o640]);
});

test.each([
  ['cursor', '{"mcpServers":{"sluice":{"url":"old","headers":{"key":"old"}}}} // mine'],
  [
    'codex',
    '[mcp_servers."sluice"]\nurl = "old"\n# mine\n[other]\na = 1\n[mcp_servers.sluice.http_headers]\nkey = "old"\n',
  ],
  ['codex', '[mcp_servers]\nsluice = { url = "old" } # mine\na.url = "a"\n'],
])('%s: another server of that name goes only when told, and takes its headers with it', async (app, before) => {
  const file = fileHolding(before);
  await expect(addServer(file, apps[app], 'sluice', { url })).rejects.toThrow('--replace');
  await addServer(file, apps[app], 'sluice', { url }, true);
  expect(
    readFileSync(file, 'utf8')
      .match(/old|mine|sluice\.example/g)
      .sort(),
  ).toEqual(['mine', 'sluice.example']);
});

test.each([
  ['cursor', '{\n"a": }', 'line 2'],
  ['cursor', '[]', 'does not hold an object'],
  ['cursor', '{"mcpServers": []}', 'is not an object'],
  ['cursor', '{"mcpServers": {}, "mcpServers": {"a": {}}}', 'cannot be edited safely'],
  ['cursor', Buffer.from('\ufeff{}', 'utf16le'), 'not UTF-8'],
  ['codex', 'a = 1\na = 2', 'line 2'],
  ['codex', 'mcp_servers = { a = { url = "a" } }', 'cannot be edited safely'],
])('%s: %s is refused and left alone', async (app, content, why) => {
  const file = fileHolding(content);
  await expect(addServer(file, apps[app], 'sluice', { url })).rejects.toThrow(why);
  expect(readFileSync(file)).toEqual(Buffer.from(content));
});
