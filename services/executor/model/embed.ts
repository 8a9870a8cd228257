import { type EmbedArgs, type Embeddings, estimateTokens } from '#contracts/models';
import { Fault, notSent } from '../fault.ts';
import type { Attempt } from './attempt.ts';

export async function embed(attempt: Attempt): Promise<Embeddings> {
  const { endpoint, exchange } = attempt;
  const { texts } = attempt.args as EmbedArgs;
  const adapter = await attempt.adapter;
  if (!adapter.embed) throw notSent(`The protocol ${endpoint.protocol} has no embeddings. Name another model.`);
  attempt.count = () => ({ input: estimateTokens(texts), output: 0, estimated: true });

  const { embeddings: vectors, usage } = await adapter.embed({ values: texts, abortSignal: exchange.signal });
  const input = usage?.tokens ?? 0;
  if (Number.isSafeInteger(input) && input > 0) attempt.count = () => ({ input, output: 0 });
  if (vectors.length !== texts.length || vectors.some(({ length }) => length === 0 || length !== vectors[0]?.length)) {
    throw new Fault('upstream_error', 'The provider did not give one vector, all of one length, for each text.');
  }
  return { model: endpoint.name, vectors };
}
