// Requests that a workflow serves in an agent's place, with no model.
import type { Agent } from '#contracts/agents';
import { isExact } from '#contracts/exact-number';
import { type JsonObject, valueAt } from '#contracts/json';
import type { Workflow } from '#contracts/plan';
import type { FieldError, Path } from '#contracts/problems';
import { routingLimits, type Shortcut } from '#contracts/routing';
import type { TenantFile } from '#contracts/tenant-file';

import { quickCheckOf } from '#infra/tool-schema';
import type { TenantState } from '../state/tenant-state.ts';
import { type Commission, fileOf } from './task.ts';

const CHECK_MS = 50;
const PLACE = /^(.*?)\{(\w+)\}(.*)$/;
const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** A full stop at the end says nothing. A question mark does. */
function wordsOf(text: string): string[] {
  return text
    .normalize()
    .trim()
    .replace(/[.!。]$/, '')
    .split(/\s+/);
}

function isSame(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

function typed(workflow: Workflow, name: string, word: string): string | number {
  const type = valueAt(workflow.input, `properties.${name}.type`);
  return (type === 'number' || type === 'integer') && DECIMAL.test(word) && isExact(word) ? Number(word) : word;
}

function inputFrom(said: string[], { request }: Shortcut, workflow: Workflow): JsonObject | undefined {
  const pattern = wordsOf(request);
  if (pattern.length !== said.length) return undefined;
  const input: [string, string | number][] = [];
  for (const [at, word] of said.entries()) {
    const [, before = pattern[at] as string, name, after = ''] = PLACE.exec(pattern[at] as string) ?? [];
    const value = word.slice(before.length, word.length - after.length);
    if (!isSame(before + value + after, word) || (value !== '') !== (name !== undefined)) return undefined;
    if (name) input.push([name, typed(workflow, name, value)]);
  }
  return Object.fromEntries(input);
}

/** Takes the first that the whole request fits, with an input that its workflow accepts. */
export function takeShortcut(state: TenantState, commission: Commission, name: string, request: string): void {
  const file = fileOf(state, commission);
  const { shortcuts = [] } = file.agents?.[name] ?? {};
  if (shortcuts.length === 0 || request.length > routingLimits.shortcutCharacters) return;
  const said = wordsOf(request);
  for (const shortcut of shortcuts) {
    const workflow = file.workflows?.[shortcut.workflow] as Workflow;
    const input = inputFrom(said, shortcut, workflow);
    if (!input || (workflow.input && quickCheckOf(workflow.input)(input, CHECK_MS, request.length) !== 'fits'))
      continue;
    Object.assign(commission, { shortcut: shortcut.workflow, input });
    return;
  }
}

export function* shortcutErrors(file: TenantFile, { shortcuts = [] }: Agent, path: Path): Generator<FieldError> {
  for (const [at, { request, workflow }] of shortcuts.entries()) {
    const place = [...path, 'shortcuts', at];
    if (!Object.hasOwn(file.workflows ?? {}, workflow)) {
      yield { path: [...place, 'workflow'], message: `names ${workflow}, which is not under workflows` };
    }
    const names = request.match(/\{\w+\}/g) ?? [];
    if (new Set(names).size < names.length || /\{\w+\}\S*\{\w+\}/.test(request)) {
      yield { path: [...place, 'request'], message: 'must name each input once, and in a word of its own' };
    }
  }
}
