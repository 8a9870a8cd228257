import { randomUUID } from 'node:crypto';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';

export const KEY = 'sk-0123456789abcdefghij';
export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const text = (words) => ({ type: 'text', text: words });
export const user = (words) => ({ role: 'user', content: [text(words)] });
export const resultOf = ({ id, name }, ...content) => ({ type: 'tool-result', id, name, content });

/** A tenant whose model `main` is scripted, demands its key, and costs 1 a token in and 2 out. */
export async function withModel(sluice, script, { protocol, model, models, file, ...options } = {}) {
  const provider = await useProvider(script, { protocol, key: KEY });
  const main = provider.model({ apiKey: '${secret:key}', price: { input: 1e6, output: 2e6 }, ...model });
  const tenant = await sluice.tenant({ ...options, file: { ...file, models: { main, ...models } } });
  await ok(tenant.operator.put('/v1/secrets/key', { value: KEY }));
  const run = await tenant.run();
  const generate = async (args, key) => (await run.call('model.generate', { model: 'main', ...args }, key)).body;
  return { provider, tenant, run, generate };
}

/** Dispatches as a gateway would, and gathers the text that is reported on the way. */
export async function dispatchLive(sluice, tenant, args, more) {
  const { bus, db } = sluice.groundOf('gateway');
  const connector = { kind: 'model', models: tenant.file.models, masks: [] };
  const { tools } = await bus.call('executor.describe', { name: 'model', connector, reach: 'anywhere' });
  const pieces = [];
  const dispatch = {
    tenant: tenant.id,
    run: { id: 'run_1', owner: 'ana' },
    effectId: randomUUID(),
    route: tools[0].route,
    args: JSON.stringify(args),
    startByMs: db.now() + 50_000,
    heartbeatMs: 5000,
    secretsVersion: 1,
    ...more,
  };
  const onProgress = (progress) => progress.text !== undefined && pieces.push(progress);
  const outcome = bus.call('executor.dispatch', dispatch, { timeoutMs: 50_000, onProgress });
  return { pieces, outcome, shown: () => pieces.map((piece) => piece.text).join('') };
}
