// The hard floor: one more layer, which no covenant lowers. It turns allow into ask, and never lifts a deny.

import type { PolicyQuestion, Requirement, Verdict } from '#contracts/policy';
import { protectionOf } from '#contracts/protected-paths';
import { plainRequirement } from '../verdicts.ts';
import { COMPUTED_ARGUMENT, destructive, type Finding, TOO_COMPLEX, touching, UNPARSED } from './concerns.ts';
import { inTurn } from './turns.ts';

const MAX_PATH_LENGTH = 8192;

function judgeFile({ tool, args: { path = '.', recursive } }: PolicyQuestion): Finding {
  if (typeof path !== 'string') return COMPUTED_ARGUMENT;
  if (path.length > MAX_PATH_LENGTH) return TOO_COMPLEX;
  const protection = protectionOf(path);
  // No tenant can change the access of a files tool.
  const writes = tool.access === 'write';
  if (protection && (protection.secret || writes)) return touching(protection);
  return writes && recursive ? destructive('deletes a folder with all that it holds') : undefined;
}

async function judgeShell({ args: { command }, covenant }: PolicyQuestion): Promise<Finding> {
  if (typeof command !== 'string') return UNPARSED;
  const { judgeCommand } = await import('./command.ts');
  // A question names no tenant, but its covenant mostly tells one from another.
  return inTurn(covenant.join(), () => judgeCommand(command));
}

/** By the kind of connector, so that no name a tenant gives it escapes the floor. */
export function hasFloor({ tool: { kind } }: PolicyQuestion): boolean {
  return kind === 'shell' || kind === 'files';
}

export async function withFloor(verdict: Verdict, question: PolicyQuestion): Promise<Verdict> {
  if (verdict.verdict === 'deny') return verdict;
  const isShell = question.tool.kind === 'shell';
  const concern = isShell ? await judgeShell(question) : judgeFile(question);
  if (!concern) return verdict;
  const { rule } = concern;
  const scope = isShell ? ' Once approved, this command can reach protected paths.' : '';
  const reason = `The call ${concern.saw}. That always needs a person, whatever the covenant allows.${scope}`;
  const requirement: Requirement = { ...plainRequirement(rule, reason), everyTime: true };
  return { verdict: 'ask', rule, reason, requirements: [requirement, ...verdict.requirements] };
}
