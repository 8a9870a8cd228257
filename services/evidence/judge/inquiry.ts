// The judge answers and never calls. A check that lacks a fact notes the need and stops, and the whole judgement is
// worked out again from the top once the gateway has brought it.
import { checkLimits, type Docket, type Fact, type LooseEnd, type Need } from '#contracts/checks';
import { digestOf } from '#contracts/json';
import type { Deed } from './conduct.ts';

/** Ends a check that must wait for facts. */
export const WAITING = Symbol('waiting');

/** Ends a check that can be neither passed nor failed. */
export class NotRun extends Error {}

/** Ends a check that failed. */
export class Failed extends Error {}

export class Inquiry {
  readonly docket: Docket;
  readonly deeds: Deed[];
  readonly needs = new Map<string, Need>();
  /** What is left for schemas, which are their authors' code. */
  schemaMs: number = checkLimits.schemaMs;

  constructor(docket: Docket, deeds: Deed[]) {
    this.docket = docket;
    this.deeds = deeds;
  }

  facts(needs: Need[]): Fact[] {
    const found = needs.map((need) => {
      const key = digestOf(need);
      const fact = this.docket.facts[key];
      if (!fact) this.needs.set(key, need);
      return fact;
    });
    if (found.includes(undefined)) throw WAITING;
    return found as Fact[];
  }

  /** Writes that did not succeed. One that failed or was denied is made good by a later success of the same tool. */
  get looseEnds(): LooseEnd[] {
    const successes = new Map(
      this.deeds.flatMap(({ tool, seq, state }) => (state === 'SUCCEEDED' ? [[tool, seq]] : [])),
    );
    const open = this.deeds.filter(
      ({ tool, seq, state }) =>
        state !== 'SUCCEEDED' && !((state === 'FAILED' || state === 'DENIED') && seq < (successes.get(tool) ?? 0)),
    );
    const tools = [...new Set(open.map(({ tool }) => tool))];
    const facts = this.facts(tools.map((tool) => ({ of: 'access', tool })));
    const writes = new Set(tools.filter((_, at) => !facts[at]?.reads));
    return open
      .filter(({ tool }) => writes.has(tool))
      .slice(-checkLimits.looseEnds)
      .map(({ tool, state, effectId }) => ({ tool, state, effectId }));
  }
}

/** The end of a text says most about a command, and the start about anything else. */
export function shortened(text: string, keep: 'start' | 'end' = 'start'): string {
  const most = checkLimits.shownCharacters;
  if (text.length <= most) return text;
  return (keep === 'start' ? `${text.slice(0, most)}…` : `…${text.slice(-most)}`).toWellFormed();
}
