// The evidence service: it folds each tenant's events into a Merkle tree, signs it, and answers for what is in it.
import { invalid, type Problem } from '#contracts/problems';
import { consistencyPath, inclusionPath } from '#contracts/proof/paths';
import { attestationText, originOf } from '#contracts/proof/statements';
import { PLATFORM } from '#infra/database/database';
import { masterKeysOf } from '#infra/keys/in-use';
import type { Ground, RunningService } from '#infra/service';
import { eraseFigures, overviewOf } from './figures/store.ts';
import { Folder } from './folder.ts';
import { startIndexing } from './indexer.ts';
import { judge } from './judge/judge.ts';
import { Prover } from './prover.ts';
import { search } from './search/search.ts';
import { Signers } from './signers.ts';
import { startSweeping } from './sweep.ts';

function refuse(field: string, message: string): Problem {
  return invalid([{ path: [field], message }]);
}

export async function startEvidence(ground: Ground): Promise<RunningService> {
  const { bus, db } = ground;
  const signers = new Signers(ground);
  const folder = new Folder(db, signers);
  const prover = new Prover(db);

  /** Afterwards the tree of that size is stored, so proofs can be read from it. */
  async function reach(tenant: string, size: number, field: string): Promise<void> {
    const { committed, signed } = await folder.sizes(tenant);
    if (size > committed) throw refuse(field, `must be at most ${committed}, the size of the ledger`);
    if (size > signed) await folder.checkpoint(tenant);
  }

  await bus.serve({
    'evidence.checkpoint': ({ tenant }) => folder.checkpoint(tenant),

    async 'evidence.events'(query) {
      const { tenant, end, prove } = query;
      if (!prove) return { entries: await search(db, query) };
      if (end === undefined) throw refuse('end', 'is required with prove: it is the size of the tree to prove against');
      await reach(tenant, end, 'end');
      const entries = await search(db, query);
      const paths = entries.map(({ seq }) => inclusionPath(seq, end));
      const proofs = await prover.prove(tenant, paths);
      return { entries: entries.map((entry, at) => ({ ...entry, proof: proofs[at] })) };
    },

    async 'evidence.consistency'({ tenant, from, to }) {
      if (from > to) throw refuse('from', `must be at most ${to}, the size of the newer tree`);
      await reach(tenant, to, 'to');
      return { proof: (await prover.prove(tenant, [consistencyPath(from, to)])).flat() };
    },

    async 'evidence.attest'({ tenant, digest, key }) {
      const signer = await signers.get(tenant, key ?? (await folder.checkpoint(tenant)).key);
      return { attestation: signer.sign(attestationText(originOf(tenant), digest)) };
    },

    'evidence.figures': ({ tenant, ...period }) => overviewOf(db, tenant, period),
    'evidence.erase-figures': ({ tenant }) => eraseFigures(db, tenant).then(() => ({})),
    'evidence.judge': (docket) => judge(db, docket),
    'evidence.next-key': async ({ tenant }) => signers.offer(tenant, (await folder.checkpoint(tenant)).key),
    'evidence.master-keys': () => masterKeysOf((text) => db.query(PLATFORM, text)),
  });
  const stopSweeping = startSweeping(ground, folder);
  const stopIndexing = startIndexing(ground);

  return {
    async stop() {
      await Promise.all([bus.drain(), stopSweeping(), stopIndexing()]);
    },
  };
}
