import type { EventOf } from '#contracts/events';
import { broken } from './broken.ts';
import { IdTable } from './id-table.ts';

/** A whole ledger, a run with its descendants, or a run alone. */
export type Scope = 'ledger' | 'tree' | 'run';

export interface Run {
  id: string;
  /** Absent also if it is out of sight. */
  parent: Run | undefined;
  isChild: boolean;
  /** How many events it has had, and so the next one's `runSeq`. */
  events: number;
  cancelled: boolean;
  stopping: boolean;
  /** What keeps it from completing: its last verdict, or that its checks have yet to pass. */
  bar: 'refuted' | 'unchecked' | undefined;
  checked: boolean;
  eval: true | undefined;
  openChildren: number;
  /** How many of each it has been seen to have. */
  children: number;
  systemRuns: number;
  unsettledEffects: number;
}

export function rootOf(run: Run): Run {
  return run.parent ? rootOf(run.parent) : run;
}

/** The life of each run: opened, numbered without gaps, perhaps cancelled or stopped, and sealed once. */
export class Runs {
  readonly #open = new Map<string, Run>();
  /** Of a sealed run, only its count of events is kept. */
  readonly #sealed = new IdTable();
  readonly #scope: Scope;
  #hasBegun = false;
  /** Those that seals count, and that were not told of. */
  unseenSystemRuns = 0;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  get unsealed(): number {
    return this.#open.size;
  }

  open({ runId, parentId, kind, checked, eval: mark }: EventOf<'run.opened'>): void {
    if (this.#open.has(runId) || this.#sealed.has(runId)) throw broken('Terminates', `run ${runId} is opened twice`);
    const seesParent = parentId !== undefined && (this.#scope === 'ledger' || this.#hasBegun);
    const parent = seesParent ? this.working(parentId, 'a child is opened') : undefined;
    this.#hasBegun = true;
    if (parent) {
      parent.openChildren++;
      parent[kind === 'system' ? 'systemRuns' : 'children']++;
    }
    const run: Run = {
      id: runId,
      parent,
      isChild: parentId !== undefined,
      events: 0,
      cancelled: false,
      stopping: false,
      bar: checked && 'unchecked',
      checked: checked === true,
      eval: parent ? parent.eval : mark,
      openChildren: 0,
      children: 0,
      systemRuns: 0,
      unsettledEffects: 0,
    };
    this.#open.set(runId, run);
  }

  /** Takes the run's next number. */
  count(runId: string, runSeq: number | undefined): void {
    const run = this.#open.get(runId);
    const due = run?.events ?? this.#sealed.get(runId);
    if (due === undefined) throw broken('EvidenceFirst', `run ${runId} has an event before it was opened`);
    if (runSeq !== due) {
      throw broken('EvidenceFirst', `run ${runId} has runSeq ${runSeq ?? 'missing'} where ${due} is due`);
    }
    if (run) run.events++;
    else this.#sealed.set(runId, due + 1);
  }

  /** Every event in an eval's tree is marked as one, and no other is. */
  requireMark(runId: string, mark: true | undefined): void {
    const run = this.#open.get(runId);
    if (!run || run.eval === mark) return;
    throw broken(
      'EvidenceFirst',
      `run ${runId} is ${run.eval ? '' : 'not '}an eval, and has an event that says otherwise`,
    );
  }

  /** The run, which must not be sealed for an event of this type. */
  living(runId: string, type: string): Run {
    const run = this.#open.get(runId);
    if (!run) throw broken('Terminates', `${type} follows the seal of run ${runId}`);
    return run;
  }

  /** The run, which like all its ancestors must still be taking work for `what` to happen. */
  working(runId: string, what: string): Run {
    const run = this.#open.get(runId);
    if (!run) {
      const state = this.#sealed.has(runId) ? 'is sealed' : 'was never opened';
      throw broken('CancelFence', `${what} in run ${runId}, which ${state}`);
    }
    for (let above: Run | undefined = run; above; above = above.parent) {
      if (!above.cancelled && !above.stopping) continue;
      const who = above === run ? 'it' : `its ancestor ${above.id}`;
      throw broken(
        'CancelFence',
        `${what} in run ${runId} after ${who} was ${above.cancelled ? 'cancelled' : 'stopped'}`,
      );
    }
    return run;
  }

  judge({ runId, verdict, step }: EventOf<'run.judged'>): void {
    const run = this.working(runId, 'a verdict is given');
    if (step !== undefined) return;
    run.bar = verdict === 'refuted' || (verdict === 'unchecked' && run.checked) ? verdict : undefined;
  }

  seal(event: EventOf<'run.sealed'>): void {
    const { type, runId, state, events } = event;
    const run = this.living(runId, type);
    const { parent, cancelled, stopping } = run;
    if (events !== run.events) {
      throw broken('EvidenceFirst', `the seal of run ${runId} counts ${events} events, but it has had ${run.events}`);
    }
    if (run.openChildren > 0) throw broken('Terminates', `run ${runId} is sealed before its children`);
    if (this.#scope !== 'run') this.#countChildren(run, event);
    if (run.unsettledEffects > 0) throw broken('Terminates', `run ${runId} is sealed before its effects are settled`);
    if (cancelled !== (state === 'CANCELLED')) {
      throw broken('CancelFence', `run ${runId} is sealed as ${state} ${cancelled ? 'after' : 'without'} a cancel`);
    }
    if (!cancelled && (parent?.cancelled || (parent?.stopping && !stopping))) {
      throw broken(
        'CancelFence',
        `run ${runId} is sealed as ${state}, untouched by the end of its parent ${parent.id}`,
      );
    }
    if (state === 'COMPLETED' && run.bar)
      throw broken('FailClosed', `run ${runId} is sealed as COMPLETED while ${run.bar}`);
    if (parent) parent.openChildren--;
    this.#open.delete(runId);
    this.#sealed.set(runId, events);
  }

  /** A receipt may leave out system runs, which are not its owner's to see. */
  #countChildren(run: Run, { children = 0, systemRuns = 0 }: EventOf<'run.sealed'>): void {
    const unseen = systemRuns - run.systemRuns;
    if (children !== run.children || unseen < 0 || (unseen > 0 && this.#scope === 'ledger')) {
      const [counted, had] = [children + systemRuns, run.children + run.systemRuns];
      throw broken('EvidenceFirst', `the seal of run ${run.id} counts ${counted} children, but it has had ${had}`);
    }
    this.unseenSystemRuns += unseen;
  }
}
