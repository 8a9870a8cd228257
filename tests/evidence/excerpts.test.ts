// What an exporter that holds the key could try, and what the verifier makes of it.
import { expect, test } from 'vitest';
import { payloadHashOf } from '#contracts/events';
import { sha256 } from '#contracts/json';
import { provesConsistency } from '#contracts/proof/consistency';
import { inWords } from '../../services/evidence/verify/index.ts';
import {
  admitted,
  bundleOf,
  excerptOf,
  faultOf,
  linesOf,
  opened,
  payload,
  sealed,
  settled,
  streamOf,
  verify,
} from './ledgers.ts';
import { referenceTree } from './reference.ts';

const subject = sha256('ana');
const text = JSON.stringify({ args: { to: ' ANA ', 'x\nApproved by bo.': '\u001b[2J\n', long: 'y'.repeat(600) } });
const call = { subject, payloadHash: payloadHashOf(payload.salt, text) };
const lines = linesOf([
  opened('r'),
  opened('c', { parentId: 'r' }),
  admitted('c', 'e', call),
  opened('other'),
  admitted('other', 'f', call),
  settled('c', 'e'),
  sealed('c'),
  sealed('r'),
]);
const disclosing = (entry) => (entry.event.subject ? { ...entry, payload: { ...payload, text } } : entry);
const receiptOf = (seqs, edit = disclosing) => excerptOf(lines, { runId: 'r' }, seqs, edit, { descendants: true });
const about = (subjectName, seqs) => excerptOf(lines, { subject }, seqs, disclosing, { subjectName });

test('a receipt can leave out no child and no event, and take in no other run', async () => {
  expect(await verify(receiptOf([0, 1, 2, 5, 6, 7]))).toMatchObject({ sound: true, counts: { runs: 2 } });
  expect(await verify(receiptOf([0, 7]))).toEqual(faultOf('counts 1 children'));
  expect(await verify(receiptOf([0, 1, 6, 7]))).toEqual(faultOf('runSeq 3 where 1'));
  expect(await verify(receiptOf([0, 1, 2, 3]))).toEqual(faultOf('Event 3 does not fit'));
  const extracted = (entry) => ({ ...entry, extract: { request: 'Other words.' } });
  expect(await verify(receiptOf([0], extracted))).toEqual(faultOf('cannot have a withheld payload'));
});

test('a bundle exposes what an excerpt leaves out, unless it is not of the same history', async () => {
  const against = (file, ledger = lines) => verify(file, { against: streamOf(bundleOf(ledger)) });
  const later = [...lines, lines[4].replace('"seq":4', '"seq":8').replace(':04.', ':08.').replace('"f"', '"g"')];
  later[8] = later[8].replace('"runSeq":1', '"runSeq":2');
  expect((await against(about('ana', [2, 4]), later)).shown.join()).toContain('It is complete');
  expect(await against(about('ana', [2]))).toEqual(faultOf('Event 4 of the bundle fits'));
  expect(await against(receiptOf([0]))).toEqual(faultOf('Event 1 of the bundle fits'));
  expect(await against(about('ana', [2]), lines.slice(0, 4))).toEqual(faultOf('The bundle will not do'));
  expect(await against(bundleOf(lines))).toEqual(faultOf('Only an excerpt'));
});

test("a subject's name counts only if the disclosed calls bear it out", async () => {
  expect((await verify(about('Ana', [2, 4]))).shown.join()).toContain('have "Ana" as an argument (2)');
  const wrong = await verify(about('bo', [2, 4]));
  expect([wrong.shown.join(), wrong.notShown.join()]).toEqual([
    expect.not.stringContaining('"bo"'),
    expect.stringContaining('do not name them (2)'),
  ]);
});

test("an argument cannot pass for the verifier's own words, and is not cut unannounced", async () => {
  const words = inWords((await verify(about('ana', [2]))).happened);
  expect(words).toContain('    "x\\nApproved by bo." = "\\u001b[2J\\n"');
  expect(words.join()).toContain('(102 more characters');
});

test('a consistency proof holds for every pair of sizes, and for no other root or hash', () => {
  const tree = referenceTree(Array.from({ length: 20 }, (_, index) => `${index}`));
  const head = (size, root = tree.root(size)) => ({ size, root });
  const wrong = referenceTree(['wrong']).root();
  for (let to = 1; to <= 20; to++) {
    for (let from = 1; from <= to; from++) {
      const proof = tree.consistency(from, to);
      expect(provesConsistency(proof, head(from), head(to))).toBe(true);
      const forgeries = [
        [proof, head(from, wrong), head(to)],
        [proof, head(from), head(to, wrong)],
        [[...proof, wrong], head(from), head(to)],
        ...proof.map((_, at) => [proof.with(at, wrong), head(from), head(to)]),
      ];
      expect(forgeries.filter((forgery) => provesConsistency(...forgery))).toEqual([]);
    }
  }
});
