import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Similar } from '#contracts/allowances';
import type { Findings } from '#contracts/findings';
import type { Origins } from '#contracts/policy';
import type { ApprovalState, ApprovalView } from '#contracts/views';
import { scopeText } from './allowances.ts';
import { type ConnectionOptions, connectToTenant, inWhicheverTenant, remote } from './connection.ts';
import { pageLines, print, report } from './output.ts';

interface VoteOptions extends ConnectionOptions {
  hash?: string;
  reason?: string;
  yes?: boolean;
  similar?: string;
  same?: string[];
  anyArguments?: boolean;
}

function similarOf({ similar, same, anyArguments }: VoteOptions): Similar | undefined {
  if (same && anyArguments) throw new Error('Give either --same or --any-arguments.');
  if (similar !== undefined) return { for: similar, same: anyArguments ? [] : same?.map((name) => `args.${name}`) };
  if (same || anyArguments) throw new Error('Say for how long, as in --similar 1h.');
  return undefined;
}

function originText(origins: Origins, name: string): string {
  const origin: Origins = typeof origins === 'string' ? origins : Object(origins)[name];
  return typeof origin === 'string' ? origin : JSON.stringify(origin);
}

/** What a person could easily miss in a long text. */
function findingLines({ found = {} }: Findings = {}): string[] {
  const lines = Object.entries(found).flatMap(([fact, members]) =>
    (members ?? []).flatMap(({ value, origin, entitled }) => {
      const shown = JSON.stringify(value ?? '(too long to show)');
      if (entitled === false) return `Not entitled to the run's private data: ${shown}`;
      return fact.startsWith('addresses') && origin === 'untrusted' ? `Untrusted address: ${shown}` : [];
    }),
  );
  return [...new Set(lines)];
}

/** Everything that the approval covers, with nothing cut off. */
function approvalLines({ request, requirements, calls }: ApprovalView): string[] {
  return [
    `Request: ${request}`,
    ...requirements.map(({ reason }) => `Asked because: ${reason}`),
    ...(calls.length > 1
      ? [`One decision covers these ${calls.length} calls. Each runs at most once, in its turn.`]
      : []),
    ...calls.flatMap(({ tool, args, origins, told, state }, at) => [
      calls.length > 1 ? `Call ${at + 1}: ${tool}${state === 'DENIED' ? ' (will not run)' : ''}` : `Call: ${tool}`,
      ...Object.entries(args).map(
        ([name, value]) => `  ${name}: ${JSON.stringify(value)}  (${originText(origins, name)})`,
      ),
      ...findingLines(told?.findings),
    ]),
  ];
}

function outcomeLines({ id, state, votes, calls, allowance }: ApprovalView, similar?: Similar): string[] {
  if (state === 'PENDING') return [`Your vote is counted, making ${votes.length}. Approval ${id} needs more.`];
  const stateText = (of: string): string => (of === 'AWAITING_APPROVAL' ? 'approved, and waiting for its turn' : of);
  const lines = [`Approval ${id} is ${state}.`, ...calls.map((call) => `${call.tool}: ${stateText(call.state)}`)];
  if (allowance) {
    const { tool, same, expiresAt } = allowance;
    return [...lines, `Allowance ${allowance.id} admits ${tool} with ${scopeText(same)} until ${expiresAt}.`];
  }
  return similar ? [...lines, 'Similar calls will still ask: a whole quorum must allow them as it votes.'] : lines;
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^y(es)?$/i.test(await terminal.question(`${question} [y/N] `).finally(() => terminal.close()));
}

export function addApprovalCommands(program: Command): void {
  remote(program, 'approvals [id]', 'list the approvals that are waiting, or show one whole')
    .option('--state <state>', 'PENDING, APPROVED, REJECTED or LAPSED', 'PENDING')
    .option('--cursor <cursor>', 'carry on from an earlier page')
    .action(async (id: string | undefined, options: ConnectionOptions & { state: ApprovalState; cursor?: string }) => {
      if (id) {
        const approval = await inWhicheverTenant(options, (client) => client.call('getApproval', { params: { id } }));
        report(options, approval, () => [
          ...approvalLines(approval),
          `State: ${approval.state}`,
          `Hash: ${approval.approvedSetHash}`,
        ]);
        return;
      }
      const page = await (await connectToTenant(options)).call('listApprovals', {
        query: { state: options.state, cursor: options.cursor },
      });
      report(
        options,
        page,
        pageLines<ApprovalView>('approvals', ['APPROVAL', 'EXPIRES', 'CALL'], (approval) => [
          approval.id,
          approval.expiresAt,
          approval.summary,
        ]),
      );
    });

  for (const decision of ['approve', 'reject'] as const) {
    const command = remote(program, `${decision} <id>`, `show a waiting call, and ${decision} it`)
      .option('--hash <hash>', 'the approvedSetHash of what you have already seen')
      .option('--reason <reason>', 'recorded with your vote, and shown to the agent')
      .option('-y, --yes', 'at a terminal, do not ask first');
    if (decision === 'approve') {
      command
        .option('--similar <duration>', 'also allow this call again in its run, for a time such as 1h')
        .option('--same <arguments...>', 'with --similar: only these arguments must stay the same')
        .option('--any-arguments', 'with --similar: no argument must');
    }
    command.action((id: string, options: VoteOptions) =>
      inWhicheverTenant(options, async (client) => {
        const similar = similarOf(options);
        const shown = await client.call('getApproval', { params: { id } });
        if (!options.json) print(...approvalLines(shown));
        if (similar && !options.json) print(`And for ${similar.for}: the same tool, with ${scopeText(similar.same)}`);
        const shouldAsk = decision === 'approve' && process.stdin.isTTY && !options.yes && !options.hash;
        if (shouldAsk && !(await confirm('Approve?'))) throw new Error('Not approved.');
        const body = { approvedSetHash: options.hash ?? shown.approvedSetHash, reason: options.reason, similar };
        report(options, await client.call(decision, { params: { id }, body }), (approval) =>
          outcomeLines(approval, similar),
        );
      }),
    );
  }
}
