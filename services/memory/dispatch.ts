// The three tools. The gate has admitted the call, checked its arguments, and said whose it is and how clean.
import type { EffectError } from '#contracts/dispatch';
import type { MemoryAnswer, MemoryDispatch } from '#contracts/memory';
import type { ForgetArgs, MemoryEnvelope, Owner, Recalled, RememberArgs, SearchArgs } from '#contracts/memory-envelope';
import type { MemoryTarget } from '#contracts/memory-tools';
import { Problem } from '#contracts/problems';
import type { Parts } from './parts.ts';
import { type Recollection, recall } from './search/recall.ts';
import { envelopeOf } from './shelf/envelope.ts';
import { readMemory } from './shelf/read.ts';
import type { Shelf } from './shelf/shelves.ts';
import { addMemories, requireCurrent } from './shelf/write.ts';
import { storeVectors, textToEmbed } from './vectors/indexing.ts';
import { type Embedding, spaceOf, unit } from './vectors/store.ts';

type Call = MemoryDispatch & { owner: Owner };

function succeeded(result: object, unindexed: boolean, shown: MemoryEnvelope[] = []): MemoryAnswer {
  const untrusted = shown.some(({ origin }) => origin === 'untrusted');
  return {
    // Memory is belief, so no value in it is ever trusted as an argument.
    outcome: { state: 'SUCCEEDED', result: JSON.stringify(result), trusted: [], untrusted, usage: {} },
    private: shown.some((memory) => memory.private),
    subjects: [...new Set(shown.flatMap(({ subject }) => subject ?? []))],
    unindexed,
  };
}

function failed(error: EffectError): MemoryAnswer {
  const outcome = { state: 'FAILED' as const, error, trusted: [], untrusted: false, usage: {} };
  return { outcome, private: false, subjects: [], unindexed: false };
}

function awaitsProvider({ embedder, vectors, labels, withPrivate }: Call): boolean {
  return embedder !== undefined && vectors === undefined && (!labels.private || withPrivate === true);
}

async function embeddingOf({ vectors, local }: Parts, call: Call, text: string): Promise<Embedding | undefined> {
  const [space, vector] = call.embedder
    ? [spaceOf(vectors, call.embedder), call.vectors?.[0]]
    : [local?.space, await local?.embed(text)];
  return space && vector ? { space, vector: unit(vector) } : undefined;
}

/** Sets the local model to work, or says that the gateway has to. */
async function delegate(parts: Parts, shelf: Shelf, { embedder }: Call, isBehind: boolean): Promise<boolean> {
  if (shelf.embedder !== (embedder ?? null)) await parts.shelves.noteEmbedder(shelf.tenant, embedder ?? null);
  if (isBehind && !embedder) parts.local?.catchUp(shelf.tenant);
  return isBehind && embedder !== undefined;
}

async function remember(parts: Parts, call: Call, args: RememberArgs): Promise<MemoryAnswer> {
  const { db, shelves, log } = parts;
  const { tenant, owner, effectId: id, runId, labels } = call;
  if (awaitsProvider(call)) return { needs: [textToEmbed(args.text)] };
  const shelf = await shelves.open(tenant, owner);
  const { supersedes } = args;
  if (supersedes && !(await readMemory(db, shelf, id))) requireCurrent(await readMemory(db, shelf, supersedes));
  await addMemories(db, shelf, [envelopeOf({ ...args, id, runId }, owner, labels, db.now())]);

  const embedding = await embeddingOf(parts, call, args.text);
  const isEmbedded =
    embedding !== undefined &&
    (await storeVectors(parts, shelf, embedding.space, [{ id, ...embedding }]).then(
      () => true,
      (err: unknown) => void log.warn({ err, tenant }, 'a vector will be stored later'),
    ));
  const mayEmbed = !call.embedder || !labels.private || call.withPrivate === true;
  const old = supersedes ? await readMemory(db, shelf, supersedes) : undefined;
  const result = { id, ...(supersedes && { superseded: old?.supersededAt !== undefined }) };
  return succeeded(result, await delegate(parts, shelf, call, mayEmbed && !isEmbedded));
}

function resultOf({ memory, score, linkedFrom }: Recollection): Recalled['results'][number] {
  const { id, text, at, origin, thread, name, subject, confidence, supersedes } = memory;
  return {
    id,
    text,
    score: Number(score.toPrecision(4)),
    at,
    origin,
    thread,
    name,
    subject,
    confidence,
    supersedes,
    linkedFrom,
  };
}

async function search(parts: Parts, call: Call, args: SearchArgs): Promise<MemoryAnswer> {
  const shelf = await parts.shelves.find(call.tenant, call.owner);
  if (!shelf) return succeeded({ results: [] }, false);
  if (awaitsProvider(call)) return { needs: [textToEmbed(args.query)] };
  const [catalogue, embedding] = await Promise.all([parts.catalogues.of(shelf), embeddingOf(parts, call, args.query)]);

  const found = await recall(parts, shelf, catalogue, args, embedding);
  const space = call.embedder ? spaceOf(parts.vectors, call.embedder) : parts.local?.space;
  const isBehind = space !== undefined && catalogue.lacks(space, !call.embedder || call.withPrivate === true);
  const result: Recalled = { results: found.map(resultOf), ...(isBehind && { indexing: true }) };
  return succeeded(
    result,
    await delegate(parts, shelf, call, isBehind),
    found.map(({ memory }) => memory),
  );
}

async function forget({ shelves, remover }: Parts, { tenant, owner }: Call, { id }: ForgetArgs): Promise<MemoryAnswer> {
  const shelf = await shelves.find(tenant, owner);
  return succeeded({ id, forgotten: shelf !== undefined && (await remover.forget(shelf, id)) }, false);
}

const verbs = { remember, search, forget };

export async function dispatch(parts: Parts, request: MemoryDispatch): Promise<MemoryAnswer> {
  if (parts.db.now() > request.startByMs) {
    return failed({ code: 'not_sent', message: 'The call reached the memory service after its deadline.' });
  }
  const { scope, verb } = request.route.target as MemoryTarget;
  const call = { ...request, owner: scope === 'knowledge' ? null : request.run.owner };
  try {
    return await verbs[verb](parts, call, JSON.parse(request.args));
  } catch (error) {
    // After any other error a write may have happened, and the gateway has to decide what that means.
    if (!(error instanceof Problem) || error.code === 'unavailable') throw error;
    return failed({ code: 'upstream_refused', message: error.message });
  }
}
