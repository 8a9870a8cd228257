import type { Agent } from '#contracts/agents';
import { estimateTokens, type Message, type Part } from '#contracts/models';
import { generate } from '../router/generate.ts';
import type { Work } from '../work.ts';
import { SUMMARISER } from './prompts.ts';
import { clip } from './results.ts';

function lineOf(part: Part, role: Message['role']): string[] {
  switch (part.type) {
    case 'text':
      return [role === 'tool' ? part.text : `${role}: ${part.text}`];
    case 'tool-call':
      return [`assistant calls ${part.name} ${part.input}`];
    case 'tool-result':
      return part.content.flatMap((inner) => lineOf(inner, role));
    default:
      return [];
  }
}

/** Messages as plain text, in as many pieces as it takes to keep each within `tokens`. */
function* transcriptOf(messages: Message[], tokens: number): Generator<string> {
  let piece: string[] = [];
  let used = 0;
  for (const whole of messages.flatMap(({ role, content }) => content.flatMap((part) => lineOf(part, role)))) {
    const line = clip(whole, tokens);
    used += estimateTokens(line);
    if (used > tokens && piece.length > 0) {
      yield piece.join('\n');
      [piece, used] = [[], estimateTokens(line)];
    }
    piece.push(line);
  }
  yield piece.join('\n');
}

/** Each piece is folded into the notes so far, so messages of any length can be summarised. */
export async function summarise(
  work: Work,
  key: string,
  agent: Agent,
  messages: Message[],
  { pieceTokens, maxOutputTokens }: { pieceTokens: number; maxOutputTokens: number },
): Promise<string> {
  let notes = '';
  for (const [at, piece] of [...transcriptOf(messages, pieceTokens)].entries()) {
    const prompt = notes ? `Your notes so far:\n${notes}\n\nThe conversation goes on:\n${piece}` : piece;
    const args = { model: agent.model, system: SUMMARISER, prompt, maxOutputTokens };
    notes = clip((await generate(work, `${key}/${at}`, args, agent)).text, maxOutputTokens);
  }
  return notes;
}
