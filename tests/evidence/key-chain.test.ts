// What the verifier makes of changes of key, in ledgers that may say anything.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NoteSigner } from '../../services/evidence/note-signer.ts';
import { scratchFolder } from '../support/backend.ts';
import {
  bundleOf,
  checkpointOf,
  covenant,
  faultOf,
  fileOf,
  signer as first,
  linesOf,
  timeAt,
  verify,
} from './ledgers.ts';

const [second, third, thief] = [2, 3, 4].map((seed) => new NoteSigner('sluice/acme', Buffer.alloc(32, seed)));

const rotated = (from, to, { by = from, named = to } = {}) => ({
  type: 'ledger.key_rotated',
  actor: 'ana',
  previousKey: from.verifierKey,
  key: to.verifierKey,
  handover: by.sign(`sluice:v1:ledger-key-handover\nsluice/acme\n${named.verifierKey}\n`),
});
const signed = (events, by) => bundleOf(linesOf(events), checkpointOf(linesOf(events), by));
const history = [covenant(1), rotated(first, second), covenant(2), rotated(second, third), covenant(3)];

test('any key that a ledger has had verifies its bundle, against a checkpoint of any of them', async () => {
  for (const { verifierKey: key } of [first, second, third]) {
    for (const [size, by] of [
      [1, first],
      [3, second],
      [5, third],
    ]) {
      const since = checkpointOf(linesOf(history.slice(0, size)), by);
      expect(await verify(signed(history, third), { key, since })).toMatchObject({
        sound: true,
        key: third.verifierKey,
      });
    }
  }
});

test.each([
  ['a chain that leaves out the trusted key', [rotated(second, thief)], thief, 'not signed by this key'],
  ['a handover signed by another key', [rotated(first, thief, { by: thief })], thief, 'handover is not signed'],
  ['a handover meant for another key', [rotated(first, thief, { named: second })], thief, 'not to the key'],
  ['a second handover by one key', [rotated(first, second), rotated(first, thief)], thief, 'not in force'],
  ['a checkpoint by a key that has handed over', history, first, 'another key in force'],
  ['a checkpoint by a key from the middle', history, second, 'not signed by this key'],
  ['a checkpoint by a key that was never named', history, thief, 'not signed by this key'],
])('%s is refused', async (_name, events, by, fault) => {
  expect(await verify(signed(events, by))).toEqual(faultOf(fault));
});

test('a thief cannot claim to come before the trusted key', async () => {
  expect(await verify(signed([rotated(thief, first)], thief))).toEqual(faultOf('not signed by this key'));
});

test('no line of a rotated bundle can be changed or dropped', async () => {
  const bundle = signed(history, third);
  for (const [index, line] of bundle.entries()) {
    expect((await verify(bundle.toSpliced(index, 1))).sound).toBe(false);
    for (let at = 0; at < line.length; at += 7) {
      const changed = line.slice(0, at) + (line[at] === 'A' ? 'B' : 'A') + line.slice(at + 1);
      expect((await verify(bundle.with(index, changed))).sound, changed).toBe(false);
    }
  }
});

test('a later checkpoint shows a restore, also when the ledger has outgrown it or has lost its key', async () => {
  const restored = { type: 'tenant.restored', actor: 'ana', backupTime: timeAt(0) };
  const bundle = signed([covenant(1), restored, covenant(2)], first);
  const against = (events, by) => verify(bundle, { since: checkpointOf(linesOf(events), by) });
  expect(await against([1, 2].map(covenant), first)).toEqual(faultOf('Event 1 records a restore'));
  expect(await against([1, 2, 3, 4].map(covenant), first)).toEqual(faultOf('rolled back. Event 1 records a restore'));
  expect(await against(history, third)).toEqual(faultOf('rolled back to before that key was made'));
  expect((await against([covenant(1)], first)).notShown).toContainEqual(expect.stringContaining('records a restore'));
});

test("the manual's script follows handovers with no Sluice code", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'check.mjs'), /```js\n(.*?)```/s.exec(readFileSync('docs/evidence.md', 'utf8'))[1]);
  const check = (bundle, { verifierKey }) => {
    writeFileSync(join(cwd, 'file'), fileOf(bundle));
    return spawnSync(process.execPath, ['check.mjs', 'file', verifierKey], { cwd }).status;
  };
  expect([first, third].map((key) => check(signed(history, third), key))).toEqual([0, 0]);
  expect(check(signed([rotated(first, thief, { by: thief })], thief), first)).toBe(1);
});
