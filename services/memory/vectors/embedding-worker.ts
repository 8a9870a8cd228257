// The local model's process. It embeds one text at a time, so a search never waits behind a batch.
import { createRequire } from 'node:module';

export type Reply = { id: number; vector: number[] } | { failure: string };

interface Transformers {
  env: { cacheDir: string };
  pipeline(
    task: 'feature-extraction',
    model: string,
    options: object,
  ): Promise<(text: string, options: object) => Promise<{ data: Float32Array }>>;
}

const LIBRARY = '@huggingface/transformers';
const require = createRequire(import.meta.url);

async function load(model: string, cache: string): ReturnType<Transformers['pipeline']> {
  const { env, pipeline }: Transformers = require(LIBRARY);
  if (cache) env.cacheDir = cache;
  // One thread leaves the other cores to the gate.
  return pipeline('feature-extraction', model, { dtype: 'fp32', session_options: { intraOpNumThreads: 1 } });
}

function fail({ code, message }: NodeJS.ErrnoException): void {
  const failure = code === 'MODULE_NOT_FOUND' ? `Install ${LIBRARY} beside Sluice. ${message}` : message;
  process.send?.({ failure } satisfies Reply, () => process.exit(1));
}

const [model = '', cache = ''] = process.argv.slice(2);
const loading = load(model, cache);
loading.catch(fail);

process.on('disconnect', () => process.exit());
process.on('message', ({ id, text }: { id: number; text: string }) => {
  loading
    .then((extract) => extract(text, { pooling: 'mean' }))
    .then(({ data }) => process.send?.({ id, vector: [...data] } satisfies Reply), fail);
});
