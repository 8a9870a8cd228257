// Takes out of a request what tells the model nothing. No earlier message changes as later ones are added, so a
// provider's cache of the conversation stays good.
import type { GenerateArgs, Message, Part } from '#contracts/models';

/** Below this, a pointer saves too little to be worth the model's trouble. */
const REPEAT_CHARACTERS = 1000;

/** Undefined if there are none. */
function withoutRepeats(messages: Message[]): Message[] | undefined {
  const firstCall = new Map<string, string>();
  let repeats = 0;
  const shorten = (part: Part): Part => {
    if (part.type !== 'tool-result') return part;
    const content = part.content.map((block) => {
      if (block.type !== 'text') return block;
      // The first line is a heading, which tells one result from another.
      const body = block.text.slice(block.text.indexOf('\n') + 1);
      if (body.length < REPEAT_CHARACTERS) return block;
      const earlier = firstCall.get(body);
      if (earlier === undefined) {
        firstCall.set(body, `${part.name}, call ${part.id}`);
        return block;
      }
      repeats += 1;
      return { type: block.type, text: `${block.text.slice(0, -body.length)}[The same as the result of ${earlier}.]` };
    });
    return { ...part, content };
  };
  const shortened = messages.map((message) =>
    message.role === 'tool' ? { role: message.role, content: message.content.map(shorten) } : message,
  );
  return repeats > 0 ? shortened : undefined;
}

/** Undefined if no schema has any. */
function withoutNotes(tools: NonNullable<GenerateArgs['tools']>): GenerateArgs['tools'] {
  if (!tools.some(({ input }) => '$schema' in input || '$comment' in input)) return undefined;
  return tools.map(({ input: { $schema: _draft, $comment: _note, ...input }, ...tool }) => ({ ...tool, input }));
}

/** The same object, if there is nothing to take out. */
export function trim<Args extends GenerateArgs>(args: Args): Args {
  const tools = withoutNotes(args.tools ?? []);
  const messages = withoutRepeats(args.messages ?? []);
  return tools || messages ? { ...args, ...(tools && { tools }), ...(messages && { messages }) } : args;
}
