// What the wire formats have in common.
import { createHash } from 'node:crypto';

export class Refused extends Error {
  constructor(message, status = 400, { headers, retryDelay, scripted } = {}) {
    super(message);
    Object.assign(this, { status, headers, retryDelay, scripted });
  }
}

export function demand(condition, message, status) {
  if (!condition) throw new Refused(message, status);
}

export function demandOnly(object, fields, where) {
  const unknown = Object.keys(object).find((field) => !fields.includes(field));
  demand(!unknown, `${where}: unknown field ${unknown}`);
}

/** Each call is answered straight after its turn, and each result answers a call. Results learn their tool's name. */
export function demandAnswers(messages) {
  let open = [];
  for (const message of [...messages, { role: 'user' }]) {
    if (message.role === 'tool') {
      const at = open.findIndex(({ id, name }) => (message.id ? id === message.id : name === message.name));
      demand(at >= 0, `the result ${message.id ?? message.name} answers no call in the turn before it`);
      message.name = open.splice(at, 1)[0].name;
    } else {
      demand(open.length === 0, `the call ${open[0]?.id ?? open[0]?.name} has no result straight after it`);
      open = [...(message.calls ?? [])];
    }
  }
}

/** For a format in which the system prompt is the first message. */
export function conversationOf(all, messageOf, ifEmpty) {
  const system = all[0]?.role === 'system' ? all[0].content : undefined;
  const messages = all.slice(system === undefined ? 0 : 1).map(messageOf);
  demand(messages.length > 0, ifEmpty);
  demandAnswers(messages);
  return { system, messages };
}

/** Stands for a provider's signature: it needs no memory, so it outlives a restart of anything. */
export function signatureOf(...signed) {
  return createHash('sha256').update(JSON.stringify(signed)).digest('base64');
}

export const data = (value) => `data: ${JSON.stringify(value)}\n\n`;

/** In two pieces, as arguments arrive. */
export const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
