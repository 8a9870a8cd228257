// What an excerpt can show, by itself, about what it leaves out.
import { Fault } from '#contracts/proof/fault';
import type { Findings } from './findings.ts';
import type { Story } from './story/story.ts';

export interface Extent {
  /** Only the events of whole runs, or of the whole ledger, tell one. */
  story: Story | undefined;
  /** Its filter is only a period, which is one stretch of the ledger. */
  unbroken: boolean;
  /** Of its checkpoint. */
  size: number;
}

/** Reports what holds whatever a bundle may say, and returns the doubts that one would settle. */
export function judgeCompleteness({ story, unbroken, size }: Extent, { events, shown, notShown }: Findings): string[] {
  if (story?.scope === 'ledger') {
    if (events !== size) throw new Fault(`The excerpt has no filter, yet holds ${events} of ${size} events.`);
    shown.push('It holds every event that its checkpoint covers.');
    return [];
  }
  if (story && events > 0) {
    const isTree = story.scope === 'tree';
    const sealed = story.unfinished.runs === 0;
    const whose = isTree && sealed ? 'the run and its children' : 'the run';
    shown.push(`It holds every event of ${whose} from its opening to ${sealed ? 'its seal' : 'the last one here'}.`);
    notShown.push(`What the run's parent ${isTree ? '' : 'and children '}did, or whether the tenant was suspended.`);
    if (story.unseenSystemRuns > 0) {
      notShown.push(`What the run's checks called: their system runs are withheld (${story.unseenSystemRuns}).`);
    }
    return [
      sealed
        ? 'That no denial, resolution or label came after the last event here: these may follow a seal.'
        : `That the run had no ${isTree ? 'other children, and no ' : ''}events after the last one here: there is no seal to count them.`,
    ];
  }
  if (unbroken && events > 0) {
    shown.push('No event between the first and the last of the period is left out.');
    return ['That the period has no events before the first one here, or after the last.'];
  }
  return ['That no other event fits the filter: the server attests it, and only a whole bundle (--against) shows it.'];
}
