// One run: each of its calls, and the control at which it stopped.
import { stateSpan } from '../../cli/text/line.ts';
import { timeText } from '../../cli/text/time.ts';
import { Pager } from '../parts/pager.ts';
import { Reading } from '../parts/reading.ts';
import type { Host, Screen } from '../screen.ts';
import { ChatScreen } from './chat.ts';
import { askToCancel, openApproval, pendingApprovalOf } from './run-actions.ts';
import { isNewsOf, readStory, storyLines } from './story.ts';

export function runScreen(host: Host, runId: string): Screen {
  const pager = new Pager({ follows: true });
  const reading = new Reading(host, async () => {
    const [story, { steer, continue: goesOn }] = await Promise.all([
      readStory(host.link, runId),
      host.link.call('getRunAbilities', { params: { runId } }),
    ]);
    return { ...story, lines: storyLines(story), talksTo: steer || goesOn ? story.run.agent : undefined };
  });

  return {
    title() {
      const run = reading.value?.run;
      return run ? [stateSpan(run.state), ` ${runId}, opened ${timeText(run.openedAt)}`] : runId;
    },
    hints: () => [
      ...(pendingApprovalOf(reading.value) ? ['o open approval'] : []),
      ...(reading.value?.run.canCancel ? ['c cancel'] : []),
      ...(reading.value?.talksTo ? ['t talk'] : []),
      '↑↓ scroll',
    ],
    view: (size) => pager.view([...(reading.value?.lines ?? []), ...reading.state], size),
    refresh(changes) {
      if (isNewsOf(runId, changes)) reading.refresh();
    },
    press(key) {
      const story = reading.value;
      if (key.name === 'c' && story) askToCancel(host, story.run);
      else if (key.name === 'o') openApproval(host, story);
      else if (key.name === 't' && story?.talksTo) host.open(new ChatScreen(host, story.talksTo, runId));
      else pager.press(key);
    },
  };
}
