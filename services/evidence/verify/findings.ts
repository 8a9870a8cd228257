// What a sound file is reported to hold, and what it has and has not shown.
import type { Happened } from './account/account.ts';
import { type AnyEvent, isKnown } from './parse.ts';
import type { Story } from './story/story.ts';

export interface Counts {
  runs: number;
  admitted: number;
  denied: number;
  parked: number;
  granted: number;
  /** Payloads that were disclosed and match their events. */
  disclosed: number;
  erased: number;
  withheld: number;
  /** Events of types that this release does not know. */
  unrecognised: number;
}

const COUNTED = new Map<string, keyof Counts>([
  ['run.opened', 'runs'],
  ['effect.admitted', 'admitted'],
  ['effect.denied', 'denied'],
  ['effect.parked', 'parked'],
  ['approval.granted', 'granted'],
]);

const FENCES: Record<Story['scope'], string> = {
  ledger: 'after its run or an ancestor began to end, or while the tenant was suspended',
  tree: 'in the run or a descendant after it was cancelled or began to end',
  run: 'after the run began to end',
};

export class Findings {
  events = 0;
  readonly counts: Counts = {
    runs: 0,
    admitted: 0,
    denied: 0,
    parked: 0,
    granted: 0,
    disclosed: 0,
    erased: 0,
    withheld: 0,
    unrecognised: 0,
  };
  readonly shown: string[] = [];
  readonly notShown: string[] = [];
  /** Only for an excerpt. */
  happened?: Happened;

  count(event: AnyEvent): void {
    this.events++;
    const counted = isKnown(event) ? COUNTED.get(event.type) : 'unrecognised';
    if (counted) this.counts[counted]++;
  }

  /** Reports a story that was followed to its end. */
  told({ scope, unfinished }: Story): void {
    this.shown.push(
      'EvidenceFirst: every outcome follows its admission, and no run has a gap in its events.',
      'AtMostOnce: no effect was admitted twice, and only idempotent ones were sent again.',
      'ApprovalBinds: each approval that was spent had its quorum, and was spent once, on the call that was parked.',
      `CancelFence: nothing was admitted ${FENCES[scope]}.`,
    );
    if (unfinished.runs > 0) this.notShown.push(`How runs end that were not sealed yet (${unfinished.runs}).`);
    if (unfinished.effects > 0) {
      this.notShown.push(`What came of effects that were still in flight or UNKNOWN (${unfinished.effects}).`);
    }
    if (this.counts.unrecognised > 0) {
      this.notShown.push(`What events mean whose types this verifier does not know (${this.counts.unrecognised}).`);
    }
  }
}

/** The check of everything below a file's header. */
export interface Body {
  /** Takes each line as it is, whatever it holds. It throws only at a change of key that cannot be trusted. */
  absorb(text: string): void;
  /** Reads the line just absorbed. It is not called again after it throws. */
  examine(text: string): void;
  /** Throws unless the lines absorbed are those that were signed. */
  authenticate(): void;
  /** Makes the checks that need the whole file, and reports. */
  conclude(): Findings;
}
