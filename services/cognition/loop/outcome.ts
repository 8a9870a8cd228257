// What became of a call, in words and images. Results stay the text that the upstream wrote, so no number is rounded.
import type { Json } from '#contracts/json';
import { isObject, membersOf } from '#contracts/json-text';
import type { Part } from '#contracts/models';
import type { Called } from '../work.ts';

export interface Outcome {
  state: Called['state'];
  text: string;
  images?: (Part & { type: 'image' })[];
  /** Where in the text to begin. */
  offset?: number;
  /** The text is the tenant's own, and is meant to be followed. */
  instructs?: boolean;
  effectId?: string;
}

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
/** Of base64, in one result. */
const IMAGE_CHARACTERS = 2 ** 21;
const IMAGES = 8;
/** Where MCP keeps bytes, at any depth. */
const BYTES_MEMBER = /("(?:blob|data)"\s*:\s*)"([A-Za-z0-9+/=]*)"/g;
const SHORT_BASE64 = 256;

export function refusal(why: string): Outcome {
  return { state: 'FAILED', text: `Not run. ${why}` };
}

function leftOut(base64: string, what = 'binary data'): string {
  return `[${Buffer.byteLength(base64, 'base64')} bytes of ${what}, not shown]`;
}

export function withoutBytes(json: string): string {
  return json.replace(BYTES_MEMBER, (member, key: string, value: string) =>
    value.length > SHORT_BASE64 ? `${key}"${leftOut(value)}"` : member,
  );
}

function blocksShown(blocks: string[]): Pick<Outcome, 'text' | 'images'> {
  const images: Outcome['images'] = [];
  let room = IMAGE_CHARACTERS;
  const lines = blocks.map((json) => {
    const block: Json = JSON.parse(json);
    const { type, text, data, mimeType } = isObject(block) ? block : ({} as Record<string, Json>);
    if (type === 'text' && typeof text === 'string') return text;
    if (typeof data !== 'string') return withoutBytes(json);
    const fits = type === 'image' && IMAGE_TYPE.test(`${mimeType}`) && data.length <= room && images.length < IMAGES;
    if (!fits) return leftOut(data, `${mimeType}`);
    room -= data.length;
    return `[Image ${images.push({ type: 'image', mediaType: `${mimeType}`, data })}]`;
  });
  return { text: lines.join('\n').toWellFormed(), images };
}

function resultShown(json: string): Pick<Outcome, 'text' | 'images'> {
  const members = json.startsWith('{') ? membersOf(json) : new Map<string, string>();
  const content = members.get('content');
  if (content?.startsWith('[')) {
    const blocks = [...membersOf(content).values()];
    const data = members.get('structuredContent');
    // A server should say in text whatever it gives as data, but some only sum it up.
    const isSaid = !data || blocks.some((block) => block.length >= data.length / 2);
    return blocksShown(isSaid ? blocks : [...blocks, data]);
  }
  const bytes = members.get('encoding') === '"base64"' && (members.get('body') ?? content);
  return { text: bytes ? json.replace(bytes, `"${leftOut(bytes.slice(1, -1))}"`) : withoutBytes(json) };
}

export function outcomeOf(called: Called): Outcome {
  if (called.state === 'DENIED') {
    const { state, reason, control, retryAfterSeconds } = called;
    // No control judged it: its arguments were at fault.
    if (control === undefined) return refusal(reason);
    const later = retryAfterSeconds === undefined ? '' : ` It has room again in ${retryAfterSeconds} s.`;
    return { state, text: `Denied, and not run. ${reason}${later}` };
  }
  const { state, effectId, result, error } = called;
  const { text, images } = result === undefined ? { text: '' } : resultShown(result);
  const lead = {
    SUCCEEDED: text ? '' : 'It succeeded, and returned nothing.',
    FAILED: 'It failed.',
    UNKNOWN: `Its outcome is unknown: it may have happened. Do not repeat it. Say that a person must check effect ${effectId}.`,
  }[state];
  return { state, effectId, images, text: [lead, error?.message, text].filter(Boolean).join('\n') };
}
