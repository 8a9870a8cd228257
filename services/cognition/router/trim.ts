// Takes out of a request what tells the model nothing. No earlier message changes as later ones are added, so a
// provider's cache of the conversation stays good.
import type { GenerateArgs, Message, Part } from '#contracts/models';

/** Below this, a pointer saves too little to be worth the model's trouble. */
const REPEAT_CHARACTERS = 1000;

function withoutRepeats(messages: Message[]): Message[] {
  const firstCall = new Map<string, string>();
  const shorten = (part: Part): Part => {
    if (part.type !== 'tool-result') return part;
    const content = part.content.map((block) => {
      if (block.type !== 'text' || block.text.length < REPEAT_CHARACTERS) return block;
      const earlier = firstCall.get(block.text);
      if (earlier !== undefined) return { type: block.type, text: `The same text as in the result of ${earlier}.` };
      firstCall.set(block.text, `${part.name}, call ${part.id}`);
      return block;
    });
    return { ...part, content };
  };
  return messages.map((message) =>
    message.role === 'tool' ? { role: message.role, content: message.content.map(shorten) } : message,
  );
}

export function trim<Args extends GenerateArgs>(args: Args): Args {
  const tools = args.tools?.map(({ name, description, input: { $schema: _draft, $comment: _note, ...input } }) => ({
    name,
    description,
    input,
  }));
  return Object.assign({}, args, { tools, messages: args.messages && withoutRepeats(args.messages) });
}
