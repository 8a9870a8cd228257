// The mean share of a question's evidence turns that its search returns in the top 10. See docs/memory.md.
import { localModelSettings } from '../../scripts/programs.ts';
import type { Sluice } from '../contenders/sluice.ts';
import { startSluice } from '../contenders/sluice.ts';
import { AgentMemory, type Conversation, readConversations } from '../locomo.ts';
import type { Finding, Suite } from '../report.ts';

/** Ranking was developed on these, and on no others. */
const DEVELOPED_ON = ['conv-26', 'conv-41', 'conv-43'];

/** One share for each question. */
async function sharesOf(sluice: Sluice, { turns, questions }: Conversation): Promise<number[]> {
  const [token] = await sluice.addTenants(1, (tenant) => ({ tenant, covenant: { rules: [{ allow: 'memory.*' }] } }));
  const memory = new AgentMemory(sluice.operator.with({ token }));
  const turnOf = new Map<string, string>();
  for (const { id, ...note } of turns) turnOf.set(await memory.remember(note), id);
  await memory.indexed();

  const shares: number[] = [];
  for (const { question, evidence } of questions) {
    const found = (await memory.search(question)).results.map(({ id }) => turnOf.get(id));
    shares.push(evidence.filter((id) => found.includes(id)).length / evidence.length);
  }
  return shares;
}

export const recall: Suite = async (arena) => {
  const conversations = await readConversations();
  const findings: Finding[] = [];
  for (const [name, settings, atLeast] of [
    ['No model', {}, 70],
    ['Local model', localModelSettings(), 80],
  ] as const) {
    const { NODE_EXTRA_CA_CERTS } = process.env;
    const sluice = await arena.enter((DATABASE_URL) => startSluice({ DATABASE_URL, NODE_EXTRA_CA_CERTS, ...settings }));
    const [developed, heldOut]: [number[], number[]] = [[], []];
    for (const conversation of conversations) {
      (DEVELOPED_ON.includes(conversation.id) ? developed : heldOut).push(...(await sharesOf(sluice, conversation)));
    }
    const parts = { 'developed on': developed, 'held out': heldOut, all: [...developed, ...heldOut] };
    for (const [part, shares] of Object.entries(parts).filter(([, { length }]) => length > 0)) {
      const value = (100 * shares.reduce((sum, share) => sum + share, 0)) / shares.length;
      findings.push({ name: `${name}, ${part} (${shares.length} questions)`, value, unit: '%', target: { atLeast } });
    }
  }
  return { measurements: {}, findings };
};
