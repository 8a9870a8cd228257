// One approval, which nothing can swap for another while it is open.
import type { ApprovalView } from '#contracts/views';
import { approvalLines, outcomeLines } from '../../cli/approval-text.ts';
import { type Line, spansOf, stateSpan, toned } from '../../cli/text/line.ts';
import { durationText } from '../../cli/text/time.ts';
import { requireHashOfCalls } from '../../sdk/approval.ts';
import { Pager } from '../parts/pager.ts';
import { Reading } from '../parts/reading.ts';
import type { Host, Screen } from '../screen.ts';

function linesOf(approval: ApprovalView): Line[] {
  const { votes, id, runId, approvedSetHash } = approval;
  return [
    ...approvalLines(approval),
    '',
    ...votes.map(
      ({ subject = 'Someone', decision, reason }) => `${subject} voted to ${decision}${reason ? `: ${reason}` : '.'}`,
    ),
    ...[`Approval: ${id}`, `Run: ${runId}`, `Hash: ${approvedSetHash}`].map((text) => [toned('quiet', text)]),
  ].map(spansOf);
}

function standingOf({ state, expiresAt }: ApprovalView): Line {
  const left = `, ${durationText(Math.max(Date.parse(expiresAt) - Date.now(), 0))} left`;
  return ['Approval ', stateSpan(state), state === 'PENDING' ? left : ''];
}

/** The vote is for `shown` as it was when the key was pressed, whatever is read meanwhile. */
function askToVote(host: Host, shown: ApprovalView, decision: 'approve' | 'reject'): void {
  const { id, approvedSetHash, calls } = shown;
  const what = calls.length > 1 ? `all ${calls.length} calls` : `this call to ${calls[0]?.tool}`;
  const vote = (reason: string): void =>
    host.attempt(async () => {
      if (decision === 'approve') requireHashOfCalls(shown);
      const body = { approvedSetHash, reason: reason || undefined };
      return outcomeLines(await host.link.call(decision, { params: { id }, body }));
    });
  host.ask({
    text: `Your reason to ${decision}, which the agent is told (optional):`,
    answered: (reason) =>
      host.ask({ text: `Type yes to ${decision} ${what}:`, confirms: true, answered: () => vote(reason) }),
  });
}

export function approvalScreen(host: Host, id: string): Screen {
  const pager = new Pager();
  const reading = new Reading(host, async () => {
    const approval = await host.link.call('getApproval', { params: { id } });
    return { approval, lines: linesOf(approval) };
  });
  /** The hash of the calls whose end has been on the screen. */
  let readHash: string | undefined;

  return {
    title: () => (reading.value ? standingOf(reading.value.approval) : 'Approval'),
    hints() {
      const { canApprove, approvedSetHash } = reading.value?.approval ?? {};
      if (!canApprove) return ['↑↓ scroll'];
      return readHash === approvedSetHash ? ['a approve', 'r reject', '↑↓ scroll'] : ['Space read on', 'r reject'];
    },
    view(size) {
      const view = pager.view([...reading.state, ...(reading.value?.lines ?? [])], size);
      if (pager.isAtEnd) readHash = reading.value?.approval.approvedSetHash;
      return view;
    },
    refresh(changes) {
      const runId = reading.value?.approval.runId;
      const isNews = changes?.some((change) => 'runId' in change && (runId ?? change.runId) === change.runId);
      if (isNews ?? true) reading.refresh();
    },
    press(key) {
      const approval = reading.value?.approval;
      if (!approval || (key.name !== 'a' && key.name !== 'r')) pager.press(key);
      else if (approval.state !== 'PENDING') host.say(`It is already ${approval.state}.`);
      else if (!approval.canApprove) host.say('You have voted already, or its rule asks for someone else.');
      else if (key.name === 'r') askToVote(host, approval, 'reject');
      else if (readHash === approval.approvedSetHash) askToVote(host, approval, 'approve');
      else host.say([toned('waiting', 'There is more below. Read to the end first.')]);
    },
  };
}
