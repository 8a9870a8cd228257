import { openHosted, runHosted } from '../cognition/support.ts';
import { useProvider } from '../support/providers/use.ts';

export const call = (name, input = {}, id = undefined) => ({ name, input, id });
/** A reply that makes one call. */
export const calls = (name, input) => ({ calls: [call(name, input)] });

/** The results that came with a request, for the turn before it. */
export function resultsIn({ messages }) {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant'))
    .filter(({ role }) => role === 'tool');
}

/** A tenant whose agent `helper` thinks with a scripted model. */
export async function withAgent(sluice, script, { agent, agents, model, protocol, file, ...options } = {}) {
  const provider = await useProvider(script, { protocol });
  const helper = { model: 'main', instructions: 'Be helpful.', tools: ['shop.*'], ...agent };
  const tenant = await sluice.tenant({
    ...options,
    file: { models: { main: provider.model(model) }, agents: { helper, ...agents }, ...file },
  });
  const start = (body) => openHosted(tenant, { agent: 'helper', ...body });
  const finish = (body) => runHosted(tenant, { agent: 'helper', ...body });
  return { tenant, upstream: tenant.upstream, provider, requests: provider.requests, start, finish };
}
