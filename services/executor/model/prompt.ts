// A history, which any provider may have had a hand in, as one that this provider will accept.
import type {
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { sha256 } from '#contracts/json';
import type { GenerateArgs, Message, Part, ToolResultPart } from '#contracts/models';
import { toolAlias } from '#contracts/tool-alias';
import { notSent } from '../fault.ts';
import { isObject, parseOrUndefined } from '../json-text.ts';
import type { Endpoint } from './describe.ts';
import { protocols } from './protocols.ts';

type PartOf<Role> = Exclude<Extract<LanguageModelV3Message, { role: Role }>['content'], string>[number];

const PARTS_OF: Record<Message['role'], Part['type'][]> = {
  user: ['text', 'image'],
  assistant: ['text', 'reasoning', 'tool-call'],
  tool: ['tool-result'],
};
const NO_RESULT = 'This call has no result.';

/** Marks opaque data with the only model that it means anything to. */
export function issuerOf({ protocol, baseUrl, model }: Endpoint): string {
  return sha256(`${protocol} ${baseUrl} ${model}`).slice(0, 16);
}

/** A name that every provider accepts. */
export function wireName(name: string): string {
  if (/^[A-Za-z_][\w-]{0,63}$/.test(name)) return name;
  const alias = toolAlias(name, sha256);
  return /^[A-Za-z_]/.test(alias) ? alias : `_${alias.slice(-63)}`;
}

function wireId(id: string): string {
  return /^[\w-]{1,40}$/.test(id) ? id : `call_${sha256(id).slice(0, 24)}`;
}

function isBlank(part: Part): boolean {
  return part.type === 'text' && part.text.trim() === '';
}

export function promptOf(
  { system, prompt, messages = [] }: GenerateArgs,
  endpoint: Endpoint,
): LanguageModelV3Message[] {
  checkRoles(messages);
  const history = [...messages];
  if (prompt !== undefined) history.push({ role: 'user', content: [{ type: 'text', text: prompt }] });
  const issuer = issuerOf(endpoint);
  const { imagesInResults } = protocols[endpoint.protocol];

  const turns = history.flatMap(({ role, content }, at): LanguageModelV3Message[] => {
    if (role === 'tool') return [];
    const parts = content.filter((part) => !isBlank(part));
    if (role === 'user') return [{ role, content: parts.map(userPart) }];
    const said = parts.flatMap((part) => assistantPart(part, issuer));
    if (said.every(({ type }) => type === 'reasoning')) return [];
    return [{ role, content: said }, ...resultsOf(answersTo(history, at), imagesInResults)];
  });
  const spoken = turns.filter(({ content }) => content.length > 0);
  if (spoken.length === 0) throw notSent('There is nothing to send: give a prompt, or messages that are not blank.');
  return system?.trim() ? [{ role: 'system', content: system }, ...spoken] : spoken;
}

function checkRoles(messages: Message[]): void {
  for (const [at, { role, content }] of messages.entries()) {
    const stray = content.find(({ type }) => !PARTS_OF[role].includes(type));
    if (stray)
      throw notSent(`args.messages.${at} has the role ${role}, so it cannot hold a part of type ${stray.type}.`);
  }
}

function userPart(part: Part): PartOf<'user'> {
  if (part.type === 'image') return { type: 'file', mediaType: part.mediaType, data: part.data };
  return { type: 'text', text: (part as { text: string }).text };
}

function assistantPart(part: Part, issuer: string): PartOf<'assistant'>[] {
  if (part.type === 'image' || part.type === 'tool-result') return [];
  const isOwn = part.opaque?.issuer === issuer;
  const providerOptions = isOwn ? (part.opaque?.data as SharedV3ProviderOptions) : undefined;
  if (part.type === 'reasoning' && !isOwn) return [];
  if (part.type !== 'tool-call') return [{ type: part.type, text: part.text, providerOptions }];
  // Providers take only an object, so arguments that were cut off would fail every later turn.
  const parsed = parseOrUndefined(part.input);
  const input = isObject(parsed) ? parsed : {};
  return [{ type: 'tool-call', toolCallId: wireId(part.id), toolName: wireName(part.name), input, providerOptions }];
}

/** One result for each call in a turn, in the order of the calls, since providers refuse anything else. */
function answersTo(history: Message[], turn: number): ToolResultPart[] {
  const given: ToolResultPart[] = [];
  for (let at = turn + 1; at < history.length && history[at]?.role !== 'assistant'; at++) {
    given.push(...(history[at] as Message).content.filter((part) => part.type === 'tool-result'));
  }
  const calls = (history[turn] as Message).content.filter((part) => part.type === 'tool-call');
  const byId = new Map(given.map((result) => [result.id, result]));
  return calls.map(({ id, name }) => ({
    ...(byId.get(id) ?? { type: 'tool-result', id, isError: true, content: [{ type: 'text', text: NO_RESULT }] }),
    name,
  }));
}

function resultsOf(results: ToolResultPart[], imagesInResults: boolean): LanguageModelV3Message[] {
  const shown: PartOf<'user'>[] = [];
  const content = results.map(({ id, name, content: parts, isError }): PartOf<'tool'> => {
    const images = parts.filter((part) => part.type === 'image');
    const written = parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
    const text = written.trim() ? written : images.length > 0 ? 'The result is an image.' : 'The result is empty.';
    let output: LanguageModelV3ToolResultOutput = { type: isError ? 'error-text' : 'text', value: text };
    if (images.length > 0 && imagesInResults && !isError) {
      const inline = images.map(({ data, mediaType }) => ({ type: 'image-data' as const, data, mediaType }));
      output = { type: 'content', value: [{ type: 'text', text }, ...inline] };
    } else if (images.length > 0) {
      shown.push({ type: 'text', text: `From the result of ${wireName(name)}, not from the user:` });
      shown.push(...images.map(userPart));
    }
    return { type: 'tool-result', toolCallId: wireId(id), toolName: wireName(name), output };
  });
  return [
    { role: 'tool', content },
    { role: 'user', content: shown },
  ];
}
