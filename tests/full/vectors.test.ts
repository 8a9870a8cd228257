// The public test vectors, read from where they are kept beside the repository.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { canonical } from '#contracts/json';
import { Frontier, leafHash } from '#contracts/proof/merkle';
import { NoteVerifier } from '#contracts/proof/note';
import { consistencyPath, inclusionPath, provesInclusion } from '#contracts/proof/paths';
import { provesConsistency } from '../evidence/reference.ts';

const vectors = new URL('../../../shared/data/vectors/', import.meta.url);
const read = (path) => readFileSync(new URL(path, vectors), 'utf8');
const fromHex = (hex, encoding) => Buffer.from(hex, 'hex').toString(encoding);

describe('RFC 6962', () => {
  const [tree, inclusion, consistency] = ['tree', 'inclusion', 'consistency'].map((name) =>
    JSON.parse(read(`rfc6962/${name}.json`)),
  );
  const leaves = tree.leafInputsHex.map((hex) => leafHash(fromHex(hex, 'utf8')));
  const roots = tree.rootHashesBySizeHex.map((hex) => fromHex(hex, 'base64'));

  function rootOf({ start, end }) {
    const frontier = new Frontier();
    for (const leaf of leaves.slice(start, end)) frontier.append(leaf);
    return frontier.root();
  }

  test('every node and root of the tree', () => {
    const nodes = [[], [], [], []];
    const frontier = new Frontier();
    for (const leaf of leaves) {
      frontier.append(leaf, (height, index, hash) => {
        nodes[height][index] = Buffer.from(hash, 'base64').toString('hex');
      });
    }
    expect(nodes).toEqual(tree.nodeHashesByLevelHex);
    expect(roots.map((_, end) => rootOf({ start: 0, end }))).toEqual(roots);
  });

  test.each(inclusion)('$file', ({ leafIdx, treeSize, root, leafHash, proof, wantErr }) => {
    expect(provesInclusion(proof ?? [], leafHash, leafIdx, { size: treeSize, root })).toBe(!wantErr);
  });

  // Sluice makes consistency proofs and never reads one. These vouch for the reference that its proofs are tested by.
  test.each(consistency)('$file', ({ size1, size2, root1, root2, proof, wantErr }) => {
    expect(provesConsistency(proof ?? [], size1, size2, root1, root2)).toBe(!wantErr);
  });

  test('the proofs that Sluice makes are the published ones', () => {
    const included = inclusion.filter(({ wantErr, root }) => !wantErr && roots.includes(root));
    const consistent = consistency.filter(({ wantErr, root2 }) => !wantErr && roots.includes(root2));
    expect([included.length, consistent.length]).toEqual([5, 5]);
    for (const { leafIdx, treeSize, proof } of included) {
      expect(inclusionPath(leafIdx, treeSize).map(rootOf)).toEqual(proof ?? []);
    }
    for (const { size1, size2, proof } of consistent) {
      expect(consistencyPath(size1, size2).map(rootOf)).toEqual(proof ?? []);
    }
  });
});

test('the example of a signed note opens, and no longer does once changed', () => {
  const { vkey, note } = JSON.parse(read('signed-note/example.json'));
  const key = new NoteVerifier(vkey);
  expect(key.open(note, 'It').text).toBe('This is an example message.\n');
  expect(() => key.open(note.replace('This', 'That'), 'It')).toThrow('does not match its signature');
});

describe('RFC 8785', () => {
  test.each(readdirSync(new URL('rfc8785/input', vectors)))('%s', (name) => {
    const text = canonical(JSON.parse(read(`rfc8785/input/${name}`)));
    expect(text).toBe(read(`rfc8785/output/${name}`));
    expect(Buffer.from(text).toString('hex')).toBe(
      read(`rfc8785/outhex/${name.replace('json', 'txt')}`).replace(/\s/g, ''),
    );
  });

  test('numbers', () => {
    const cases = read('rfc8785/es6-numbers-1000.txt')
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    expect(cases).toHaveLength(1000);
    const printed = cases.map(([bits]) => canonical(Buffer.from(bits.padStart(16, '0'), 'hex').readDoubleBE()));
    expect(printed).toEqual(cases.map(([, text]) => text));
  });

  test.each([Number.NaN, Infinity, '\ud800', { '\udc00': 1 }])('refuses %o', (value) => {
    expect(() => canonical(value)).toThrow('not allowed');
  });
});
