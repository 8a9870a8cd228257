// The first screen of each tab.
import type { AgentView } from '#contracts/operations/agents';
import type { ApprovalView, RunView } from '#contracts/views';
import { stateSpan } from '../../cli/text/line.ts';
import { timeText } from '../../cli/text/time.ts';
import { List } from '../parts/list.ts';
import { gather } from '../parts/reading.ts';
import type { Host } from '../screen.ts';
import { approvalScreen } from './approval.ts';
import { ChatScreen } from './chat.ts';
import { runScreen } from './run.ts';
import { askToCancel, nameOf } from './run-actions.ts';

export function runList(host: Host): List<RunView> {
  let active: true | undefined;
  const list: List<RunView> = new List(host, {
    title: () => (active ? 'Open runs' : 'Runs, newest first'),
    empty: () =>
      active ? 'No run is open. Press f to see all.' : 'No runs yet. Start one in Chat, or with "sluice run".',
    follows: 'run',
    read: (wanted) => gather(wanted, (page) => host.link.call('listRuns', { query: { ...page, active } })),
    idOf: ({ id }) => id,
    headings: ['STATE', 'OPENED', 'OWNER', 'AGENT', 'REQUEST'],
    cells: (run) => [
      stateSpan(run.state),
      timeText(run.openedAt),
      run.owner,
      run.agent ?? run.workflow ?? '',
      `${run.parentId ? '↳ ' : ''}${nameOf(run)}`,
    ],
    hints: ['Enter open', 'c cancel', 'f filter'],
    press({ name }, run) {
      if (name === 'enter' && run) host.open(runScreen(host, run.id));
      if (name === 'c' && run) askToCancel(host, run);
      if (name !== 'f') return;
      active = active ? undefined : true;
      list.refresh();
    },
  });
  return list;
}

/** No key votes from here, where rows move. */
export function approvalList(host: Host): List<ApprovalView> {
  return new List(host, {
    title: () => 'Waiting for approval',
    empty: () => 'Nothing is waiting. A call that needs a person will appear here.',
    follows: 'approval',
    read: (wanted) =>
      gather(wanted, (page) => host.link.call('listApprovals', { query: { ...page, state: 'PENDING' } })),
    idOf: ({ id }) => id,
    headings: ['EXPIRES', 'YOUR VOTE', 'CALL'],
    cells: ({ expiresAt, canApprove, summary }) => [timeText(expiresAt), canApprove ? 'wanted' : '', summary],
    hints: ['Enter read it whole'],
    press({ name }, approval) {
      if (name === 'enter' && approval) host.open(approvalScreen(host, approval.id));
    },
  });
}

export function agentList(host: Host): List<AgentView> {
  return new List(host, {
    title: () => 'Choose an agent',
    empty: () => 'This tenant has no agents. Add one under "agents" in its file, then run "sluice apply FILE".',
    follows: 'tenant',
    async read() {
      const { items } = await host.link.call('listAgents');
      return { items: items.filter(({ kind }) => kind === 'agent'), hasMore: false };
    },
    idOf: ({ name }) => name,
    headings: ['AGENT', 'DESCRIPTION'],
    cells: ({ name, description = '' }) => [name, description],
    hints: ['Enter start a chat'],
    press({ name }, agent) {
      if (name === 'enter' && agent) host.open(new ChatScreen(host, agent.name));
    },
  });
}
