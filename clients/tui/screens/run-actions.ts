// What can be done to a run from any screen that shows it.
import type { RunView } from '#contracts/views';
import { plain } from '../../cli/text/line.ts';
import { clipped } from '../../cli/text/width.ts';
import type { Host } from '../screen.ts';
import { approvalScreen } from './approval.ts';
import type { Story } from './story.ts';

const NAME_CHARACTERS = 500;

/** The start of its request, on one line. */
export function nameOf({ request, erased, kind }: RunView): string {
  const start = request
    .slice(0, NAME_CHARACTERS)
    .toWellFormed()
    .replace(/[ \t\r\n]+/g, ' ');
  return request.length > NAME_CHARACTERS ? `${start}…` : start || `(${erased ? 'erased' : kind})`;
}

export function askToCancel(host: Host, run: RunView): void {
  if (run.sealedAt) host.say(`It is already ${run.state}.`);
  else if (!run.canCancel) host.say('You cannot cancel this run.');
  else {
    host.ask({
      text: `Type yes to cancel ${run.id} and its children ("${plain(clipped(nameOf(run), 40))}"):`,
      confirms: true,
      answered: () =>
        host.attempt(async () => {
          const { id, state } = await host.link.call('cancelRun', { params: { runId: run.id } });
          return [`Run ${id} is ${state}.`];
        }),
    });
  }
}

export function pendingApprovalOf(story: Story | undefined): string | undefined {
  const approvals = story?.entries.map((entry) => (entry.kind === 'call' ? entry.approval : undefined));
  return approvals?.find((approval) => approval?.state === 'PENDING')?.id;
}

export function openApproval(host: Host, story: Story | undefined): void {
  const id = pendingApprovalOf(story);
  if (id) host.open(approvalScreen(host, id));
  else host.say('No call of this run is waiting. Those of its children are under Approvals.');
}
