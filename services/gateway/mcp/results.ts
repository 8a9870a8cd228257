// What a model is told about a call.
import { SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import { RawJson } from '#contracts/json';
import { membersOf } from '#contracts/json-text';
import { EFFECT } from '#contracts/mcp';
import type { CallView } from '#contracts/operations/tools';
import type { Problem } from '#contracts/problems';
import type { Era } from './inbound.ts';

export const STATUS_TOOL = 'sluice-status';

/** These describe the hop between Sluice and its upstream, and the SDK writes them anew for this one. */
const OF_THE_HOP = new Set(['resultType', 'ttlMs', 'cacheScope', SERVER_INFO_META_KEY, EFFECT]);
const JOINED =
  'Sluice: this repeats an earlier, identical call whose outcome you had not been given. ' +
  'It was not made a second time, and this is the answer to the earlier one.';

type Members = Record<string, RawJson | undefined>;

interface ToolResult {
  content: RawJson | object[];
  structuredContent?: unknown;
  isError?: true;
  _meta?: object;
}

function textBlock(text: string): object {
  return { type: 'text', text };
}

/** An object's members, each still the text that the upstream wrote, so that no number is rounded. */
export function membersIn(json: string | undefined, except?: Set<string>): Members {
  const members = json?.startsWith('{') ? [...membersOf(json)] : [];
  return Object.fromEntries(
    members.filter(([key]) => !except?.has(key as string)).map(([key, text]) => [key, new RawJson(text)]),
  );
}

export function itemsOf(list: RawJson | undefined): RawJson[] {
  return list?.text.startsWith('[') ? [...membersOf(list.text).values()].map((text) => new RawJson(text)) : [];
}

function resultTextOf({ result }: CallView): string | undefined {
  return (result as RawJson | undefined)?.text;
}

/** An MCP server's own result. */
export function upstreamResultOf(call: CallView): { members: Members; _meta?: object } {
  const { _meta, ...members } = membersIn(resultTextOf(call), OF_THE_HOP);
  const kept = membersIn(_meta?.text, OF_THE_HOP);
  return { members, _meta: Object.keys(kept).length > 0 ? kept : undefined };
}

/** Where a call stands that has not succeeded. */
export function explain({ id, state, approvalId, reason, denial, error }: CallView): string {
  const how = `call ${STATUS_TOOL} with {"id":"${id}"}, or send this same call again: it runs only once`;
  switch (state) {
    case 'AWAITING_APPROVAL':
      return (
        `Pending, not executed: this call is waiting for a person (approval ${approvalId}). ` +
        `${reason} It runs as soon as they approve. To wait for that, ${how}.`
      );
    case 'ADMITTED':
      return `This call is still running, and its outcome is not known yet. To wait for it, ${how}.`;
    case 'UNKNOWN':
      return (
        'The outcome of this call is UNKNOWN: it may or may not have taken effect. ' +
        'Do not assume either, and do not try to do the same thing another way. ' +
        `Tell the user that a person must check effect ${id}. ${error?.message ?? ''}`
      ).trimEnd();
    case 'DENIED':
      return `Denied, not executed: ${denial?.reason}`;
    default:
      return `This call failed. ${error?.message ?? ''}`.trimEnd();
  }
}

/** For a program to read. It is in `_meta` because clients hold `structuredContent` to the tool's own schema. */
export function summaryOf({ id, state, approvalId, joined, denial, error }: CallView): object {
  return { id, state, approvalId, joined, code: denial?.code ?? error?.code };
}

function plainResultOf(call: CallView, era: Era): ToolResult {
  const text = resultTextOf(call);
  if (call.kind === 'mcp' && text !== undefined && call.state !== 'UNKNOWN') {
    const { members, _meta } = upstreamResultOf(call);
    // The status tool may be asked for a resource or a prompt that waited for a person, and those have no content.
    const { structuredContent: data, content = [textBlock(data?.text ?? text)] } = members;
    // The 2025 revisions take only an object.
    const structuredContent = data && era === 'legacy' && !data.text.startsWith('{') ? { result: data } : data;
    if (call.state === 'SUCCEEDED' || members.isError?.text === 'true') {
      return { ...members, content, structuredContent, _meta };
    }
  }
  const said = text === undefined ? [] : [textBlock(text)];
  if (call.state !== 'SUCCEEDED') return { content: [textBlock(explain(call)), ...said], isError: true };
  const absence = call.erased ? 'Its result was erased.' : 'No result was recorded.';
  if (text === undefined) return { content: [textBlock(`This call succeeded. ${absence}`)] };
  return { content: said, structuredContent: text.startsWith('{') ? call.result : undefined };
}

export function toolResultOf(call: CallView, era: Era): ToolResult {
  const result = plainResultOf(call, era);
  if (call.state === 'SUCCEEDED' && !call.joined) return result;
  const { content } = result;
  return {
    ...result,
    content: call.joined ? [...(Array.isArray(content) ? content : itemsOf(content)), textBlock(JOINED)] : content,
    _meta: { ...result._meta, [EFFECT]: summaryOf(call) },
  };
}

/** For a call that the gate did not take, or that met a fault on its way there. */
export function refusalResultOf(problem: Problem): ToolResult {
  const { code, detail, control, rule, retryAfterSeconds } = problem.toJSON();
  const lead = control === undefined ? 'Not executed' : 'Denied, not executed';
  const text =
    code === 'unavailable'
      ? `${detail} The call may or may not have been made. Send this same call again to find out: it runs only once.`
      : `${lead}: ${detail}${retryAfterSeconds === undefined ? '' : ` Try again in ${retryAfterSeconds} s.`}`;
  return { content: [textBlock(text)], isError: true, _meta: { [EFFECT]: { code, control, rule, retryAfterSeconds } } };
}
