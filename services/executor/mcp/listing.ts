import { limits } from '#contracts/limits';
import { Fault, tooLarge } from '../fault.ts';
import { isObject, isShallow, membersOf } from '../json-text.ts';
import type { Answer } from '../kind.ts';
import { answerTo } from './answer.ts';

const PAGES = 1000;

/** Joins every page into `{"tools":[…]}`. Entries are judged later, one by one, so that a bad one spoils no other. */
export async function listTools(pageAt: (cursor?: string) => Promise<string>): Promise<Answer> {
  const tools: string[] = [];
  let length = 0;
  let cursor: string | undefined;
  for (let pages = 0; pages < PAGES; pages++) {
    const response = await pageAt(cursor);
    const page = membersOf(response).get('result');
    if (page === undefined) return answerTo(response);
    length += page.length;
    if (length > limits.resultBytes) throw tooLarge();

    const members = membersOf(page);
    const listed = members.get('tools');
    if (!listed?.startsWith('[')) throw new Fault('upstream_error', 'The upstream answered with no list of tools.');
    for (const tool of membersOf(listed).values()) tools.push(isShallow(tool, 2) ? tool : nameAlone(tool));

    // A cursor is opaque, and the empty string is one too.
    const next: unknown = JSON.parse(members.get('nextCursor') ?? 'null');
    if (typeof next !== 'string' || tools.length > limits.toolsPerConnector) {
      return { state: 'SUCCEEDED', result: `{"tools":[${tools.join(',')}]}`, quotesUpstream: true };
    }
    cursor = next;
  }
  throw new Fault('upstream_error', `The upstream's list of tools did not end after ${PAGES} pages.`);
}

function nameAlone(tool: string): string {
  const parsed = JSON.parse(tool);
  return JSON.stringify(isObject(parsed) && typeof parsed.name === 'string' ? { name: parsed.name } : {});
}
