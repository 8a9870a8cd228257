import { estimateTokens, type Message, type Part } from '#contracts/models';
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
export function* transcriptOf(messages: Message[], tokens: number): Generator<string> {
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
