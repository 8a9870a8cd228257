import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { payloadHashOf } from '#contracts/events';
import { sha256 } from '#contracts/json';
import { limits } from '#contracts/limits';
import { NoteSigner } from '../../services/evidence/note-signer.ts';
import { readCheckpointNote, verifyEvidence } from '../../services/evidence/verify/index.ts';
import { MAX_LINE_BYTES } from '../../services/evidence/verify/lines.ts';
import { scratchFolder } from '../support/backend.ts';
import {
  admitted,
  bundleOf,
  cancel,
  checkpointOf,
  covenant,
  denied,
  excerptOf,
  faultOf,
  fileOf,
  linesOf,
  opened,
  payload,
  sealed,
  settled,
  signer,
  streamOf,
  timeAt,
  verify,
} from './ledgers.ts';

const subject = sha256('someone');
const lines = linesOf([
  covenant(1),
  opened('parent'),
  opened('r', { parentId: 'parent', owner: 'zoë\ufffd' }),
  admitted('r', 'e', { subject }),
  denied('parent'),
  settled('r', 'e', { subject }),
  sealed('r'),
  denied('r'),
]);
const bundle = bundleOf(lines);
const excerpt = excerptOf(lines, { runId: 'r' }, [2, 0, 3, 5, 6]);
const stranger = new NoteSigner('sluice/acme', Buffer.alloc(32, 2));
const cosigned = (note) => `${note}— witness ${Buffer.alloc(68).toString('base64')}\n`;

describe.each([
  ['a bundle', bundle],
  ['an excerpt', excerpt],
])('%s', (_, file) => {
  const text = fileOf(file);
  async function accepted(variants) {
    const sound = [];
    for (const variant of variants) if ((await verify(variant)).sound) sound.push(variant.toString());
    return sound;
  }

  test('verifies the same however it was saved, and however it arrives', async () => {
    const clean = await verify(text);
    expect(clean.sound).toBe(true);
    const crlf = text.replaceAll('\n', '\r\n');
    for (const saved of [crlf, `\ufeff${text}`, text.trimEnd(), `\ufeff${crlf.trimEnd()}`]) {
      for (const chunkBytes of [1, 7, 65_536]) expect(await verify(saved, { chunkBytes })).toEqual(clean);
    }
    expect(await verify(text, { key: `${signer.verifierKey}\r\n` })).toEqual(clean);
  });

  test('is refused with the cause when it was saved as something else', async () => {
    expect(await verify(Buffer.from(`\ufeff${text}`, 'utf16le'))).toEqual(faultOf('UTF-16'));
    expect(await verify(gzipSync(text))).toEqual(faultOf('gzip'));
    expect(await verify(file.map((line) => JSON.stringify(JSON.parse(line), null, 2)))).toEqual(faultOf('reformatted'));
    expect(await verify(`${text}\n`)).toEqual(faultOf('blank', file.length + 1));
    expect(await verify(text.slice(0, -20))).toEqual(faultOf('cut short'));
  });

  test('fails with any byte changed', async () => {
    const bytes = Buffer.from(text);
    expect(await accepted([...bytes].map((byte, at) => Buffer.from(bytes).fill(byte ^ 1, at, at + 1)))).toEqual([]);
  });

  test('fails with bytes that only decode to the same text', async () => {
    const [before, after] = text.split('\ufffd').map((part) => Buffer.from(part));
    expect(await verify(Buffer.concat([before, Buffer.of(0xff), after]))).toEqual(faultOf('not UTF-8'));
  });

  test('fails with any line spelt another way', async () => {
    const spellings = [
      (line) => `${line} `,
      (line) => ` ${line}`,
      (line) => `${line}\r\r`,
      (line) => `\ufeff\ufeff${line}`,
      (line) => line.replace(':', ': '),
      (line) => line.replace('t', '\\u0074'),
      (line) => line.replace(/}$/, ',"more":1}'),
      (line) => line.replace(/^{("\w+"):/, '{$1:0,$1:'),
    ];
    expect(await accepted(file.flatMap((line, at) => spellings.map((spell) => file.with(at, spell(line)))))).toEqual(
      [],
    );
  });

  test('fails with any line dropped, added or swapped, or cut off anywhere', async () => {
    const additions = ['', '{}', ...bundle, ...excerpt];
    const variants = [
      ...file.map((_, at) => file.toSpliced(at, 1)),
      ...file.map((_, at) => file.slice(0, at)),
      ...[...file, 'the end'].flatMap((_, at) => additions.map((line) => file.toSpliced(at, 0, line))),
      ...file.flatMap((a, i) => file.slice(0, i).map((b, j) => file.with(i, b).with(j, a))),
    ];
    expect(await accepted(variants)).toEqual([]);
  });

  test('fails under any other key', async () => {
    const under = (key) => verify(file, { key });
    expect(await under(stranger.verifierKey)).toEqual(faultOf('not signed by this key', 1));
    expect(await under(new NoteSigner('sluice/other', Buffer.alloc(32, 1)).verifierKey)).toEqual(
      faultOf('names the tenant acme', 1),
    );
    expect(await under(signer.verifierKey.replace('acme', 'acne'))).toEqual(faultOf('key is damaged'));
    expect(await under('key.txt')).toEqual(faultOf('not a verifier key'));
  });
});

describe('a bundle', () => {
  test('that was altered is not mistaken for a ledger that broke a promise', async () => {
    const { fault, line } = await verify(bundle.with(4, bundle[4].replace('"effectId":"e"', '"effectId":"f"')));
    expect(fault).toMatch(/^The events do not give the checkpoint's root.*first sign.*no admission/);
    expect(line).toBe(7);
  });

  test.each([
    ['is of sluice/other', checkpointOf(lines, signer, 'sluice/other')],
    ['is not a checkpoint', JSON.parse(excerpt.at(-1)).attestation],
    ['is not a checkpoint', signer.sign(checkpointOf(lines).split('—')[0].slice(0, -1).replace('\n8', '\n08'))],
    ['does not match its signature', checkpointOf(lines).replace('\n8', '\n7')],
    ['a signature added', cosigned(checkpointOf(lines))],
    ['not a signed note', checkpointOf(lines).trimEnd()],
  ])('fails when its checkpoint %s', async (words, checkpoint) => {
    expect(await verify(bundleOf(lines, checkpoint))).toEqual(faultOf(words, 1));
  });

  test('with an endless line is refused, and one that cannot be read is an error', async () => {
    const megabyte = Buffer.alloc(2 ** 20, 'x');
    let read = 0;
    async function* endless() {
      yield Buffer.from(`${bundle[0]}\n`);
      for (; ; read += megabyte.length) yield megabyte;
    }
    const options = { key: signer.verifierKey };
    expect(await verifyEvidence(endless(), options)).toEqual(faultOf('longer than any', 2));
    expect(read).toBeLessThanOrEqual(MAX_LINE_BYTES);

    async function* failing() {
      yield Buffer.from(`${bundle[0]}\n\n`);
      throw new Error('EIO');
    }
    await expect(verifyEvidence(failing(), options)).rejects.toThrow('EIO');
  });
});

describe('an older checkpoint', () => {
  const older = checkpointOf(lines.slice(0, 5));

  test('is extended by the ledger at every later size', async () => {
    for (let size = 1; size <= lines.length; size++) {
      const { shown } = await verify(bundle, { since: cosigned(checkpointOf(lines.slice(0, size))) });
      expect(shown.join()).toContain(`first ${size} events`);
    }
    expect((await verify(bundle)).notShown.join()).toContain('rolled back');
  });

  test('shows a ledger that was rolled back or rewritten, though validly signed', async () => {
    const rewritten = bundleOf(lines.with(4, lines[4].replace('ana', 'eve')));
    expect(await verify(rewritten)).toMatchObject({ sound: true });
    expect(await verify(rewritten, { since: older })).toEqual(faultOf('rewritten'));
    expect(await verify(bundleOf(lines.slice(0, 4)), { since: older })).toEqual(faultOf('rolled back'));
  });

  test('must be signed by the same key, and needs a whole bundle', async () => {
    expect(await verify(bundle, { since: checkpointOf(lines, stranger) })).toEqual(
      faultOf('older checkpoint is not signed'),
    );
    expect(await verify(bundle, { since: '' })).toEqual(faultOf('older checkpoint is not a signed note'));
    expect(await verify(excerpt, { since: older })).toEqual(faultOf('needs a whole bundle'));
  });

  test('is read from any file that holds one', async () => {
    const note = checkpointOf(lines);
    const json = { checkpoint: note, size: lines.length, key: signer.verifierKey };
    for (const text of [fileOf(bundle), fileOf(excerpt), note, JSON.stringify(json), JSON.stringify(json, null, 2)]) {
      for (const saved of [text, text.trimEnd(), `\ufeff${text}\n`.replaceAll('\n', '\r\n')]) {
        expect(await readCheckpointNote(streamOf(saved, 5))).toBe(note);
      }
    }
    for (const file of ['', 'null', lines, gzipSync(note)]) {
      await expect(readCheckpointNote(streamOf(file))).rejects.toThrow('holds no checkpoint');
    }
  });
});

describe('an excerpt', () => {
  const run = { runId: 'r' };
  const period = { from: timeAt(3), to: timeAt(6) };

  test.each([
    [run, [2, 0, 3, 5, 6], /opening to its seal.*CancelFence/, /may follow a seal.*parent and children/],
    [run, [2, 3], /opening to the last one here/, /no seal to count them/],
    [{ runId: 'none' }, [], /since the export\.$/, /no other event fits/],
    [{ subject }, [0, 3, 5], /payload[^.]*\.$/, /no other event fits.*keep the promises/],
    [{ ...run, type: 'effect.settled' }, [5], /payload[^.]*\.$/, /no other event fits/],
    [period, [0, 3, 4, 5], /first and the last of the period/, /before the first one here/],
    [{}, [...lines.keys()], /every event that its checkpoint covers.*suspended/, /rolled back/],
  ])('of %j with events %j says what it shows', async (filter, seqs, shown, notShown) => {
    const verification = await verify(excerptOf(lines, filter, seqs));
    expect(verification).toMatchObject({
      sound: true,
      format: 'sluice:v1:evidence-excerpt',
      size: 8,
      events: seqs.length,
    });
    expect(verification.shown.join()).toMatch(shown);
    expect(verification.notShown.join()).toMatch(notShown);
  });

  const change = (fields) => (entry) => ({ ...entry, ...fields(entry) });

  test.each([
    ['does not place', run, [2], change(({ event }) => ({ event: { ...event, actor: 'eve' } }))],
    ['does not place', run, [2], change(({ proof }) => ({ proof: proof.slice(1) }))],
    ['does not place', run, [2], change(({ proof }) => ({ proof: proof.map((hash) => `${hash}more`) }))],
    ['no RFC 8785 form', run, [2], change(({ event }) => ({ event: { ...event, actor: '\ud800' } }))],
    ['not an entry', run, [2], change(() => ({ proof: null }))],
    ['not the one that event 2 records', run, [2], change(() => ({ payload: { ...payload, text: '{}' } }))],
    ['salt must be', run, [2], change(() => ({ payload: { salt: `${payload.salt}{`, text: payload.text.slice(1) } }))],
    ['not the one that event 6 records', { type: 'run.sealed' }, [6], change(() => ({ payload }))],
    ['Event 4 does not fit', run, [2, 3, 4]],
    ['Event 4 does not fit', { subject }, [3, 4]],
    ['Event 3 does not fit', { type: 'effect.denied' }, [3]],
    ['Event 2 does not fit', period, [2, 3]],
    ['Event 6 does not fit', period, [5, 6]],
    ['Event 0 does not fit', { subject }, [0, 3], change(() => ({ payload: undefined }))],
    ['to must be a time', { to: '2016-12-31T23:59:60Z' }, []],
    ['comes after event 5', { subject }, [5, 3]],
    ['comes after event 3', { subject }, [3, 3]],
    ['Event 4 fits the header', period, [3, 5]],
    ['holds 7 of 8', {}, [0, 1, 2, 3, 4, 5, 6]],
    ['before it was opened', run, [3, 5, 6]],
    ['runSeq 3 where 1', run, [2, 6]],
    ['decided under it', run, [0, 2, 3]],
    ['decided under it', run, [2, 3, 0]],
    ['disclosed twice', { type: 'effect.denied' }, [0, 4, 0, 7]],
  ])('fails though attested: %s', async (words, filter, seqs, edit) => {
    expect(await verify(excerptOf(lines, filter, seqs, edit))).toEqual(faultOf(words));
  });

  test('fails with a signature added to its attestation', async () => {
    const attestation = cosigned(JSON.parse(excerpt.at(-1)).attestation);
    expect(await verify(excerpt.with(-1, JSON.stringify({ attestation })))).toEqual(faultOf('a signature added'));
  });

  test("of one run fails if that run's story does", async () => {
    const late = linesOf([opened('r'), cancel('r'), admitted('r', 'e')]);
    expect(await verify(excerptOf(late, run, [0, 1, 2]))).toEqual(faultOf('CancelFence', 4));
  });

  test('can disclose the largest payload, with every byte escaped', async () => {
    const large = { salt: payload.salt, text: '\u0001'.repeat(limits.resultBytes) };
    const ledger = linesOf([opened('r', { payloadHash: payloadHashOf(large.salt, large.text) })]);
    const file = excerptOf(
      ledger,
      run,
      [0],
      change(() => ({ payload: large })),
    );
    expect(await verify(file)).toMatchObject({ sound: true, counts: { disclosed: 1 } });
  });
});

test('the verifier imports nothing of the database, the bus or the service', async () => {
  const { metafile } = await build({
    entryPoints: ['services/evidence/verify/index.ts'],
    bundle: true,
    platform: 'node',
    write: false,
    metafile: true,
  });
  const allowed = /^infra\/lines\.ts$|^(contracts|services\/evidence\/verify|.*node_modules)\//;
  const heavy = /node_modules\/(pg|pino|@nats-io|@electric-sql)/;
  expect(Object.keys(metafile.inputs).filter((file) => !allowed.test(file) || heavy.test(file))).toEqual([]);
});

test("the manual's script checks a bundle with no Sluice code", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'check.mjs'), /```js\n(.*?)```/s.exec(readFileSync('docs/evidence.md', 'utf8'))[1]);
  function check(file, key) {
    writeFileSync(join(cwd, 'file'), fileOf(file));
    return spawnSync(process.execPath, ['check.mjs', 'file', key], { cwd }).status;
  }
  expect(check(bundle, signer.verifierKey)).toBe(0);
  expect(check(bundle.with(1, bundle[2]), signer.verifierKey)).toBe(1);
  expect(check(bundle, stranger.verifierKey)).toBe(1);
});
