import { approvedSetHashOf, type BoundCall, type EventOf } from '#contracts/events';
import { unbound } from './broken.ts';
import { IdTable } from './id-table.ts';

type Step = EventOf<'approval.voted' | 'approval.granted' | 'approval.rejected' | 'approval.lapsed'>;

interface Approval {
  id: string;
  runId: string;
  /** As they were parked. There are `size` once the whole set has been told. */
  calls: BoundCall[];
  size: number;
  /** How many of them are still parked. */
  left: number;
  approvedSetHash: string;
  quorum: number;
  state: 'pending' | 'granted' | 'rejected' | 'lapsed';
  /** Who has voted and, once it is granted, who is named as approving. */
  people: string[];
}

/** The life of each approval: voted on, decided once, and then each of its calls admitted as it was parked or denied. */
export class Approvals {
  /** By effect, until that is admitted or denied. */
  readonly #parked = new Map<string, Approval>();
  /** By their own ids, until their last call is. */
  readonly #open = new Map<string, Approval>();
  readonly #ids = new IdTable();
  #lastGranted: Approval | undefined;

  isParked(effectId: string): boolean {
    return this.#parked.has(effectId);
  }

  park(event: EventOf<'effect.parked'>): void {
    const { effectId, approvalId: id, runId, approvedSetHash, quorum, setSize: size = 1 } = event;
    const begun = this.#open.get(id);
    const joins = begun && begun.calls.length < begun.size && begun.runId === runId && begun.quorum === quorum;
    if (this.#ids.has(id) && !joins) throw unbound(`approval ${id} is used for a second effect, ${effectId}`);
    const approval = begun ?? {
      id,
      runId,
      calls: [],
      size,
      left: 0,
      approvedSetHash,
      quorum,
      state: 'pending',
      people: [],
    };
    approval.calls.push(event);
    approval.left++;
    const isWhole = approval.calls.length >= approval.size;
    if (
      approvedSetHash !== approval.approvedSetHash ||
      (isWhole && approvedSetHash !== approvedSetHashOf(approval.calls))
    ) {
      throw unbound(`the hash of approval ${id} is not that of the call that is parked`);
    }
    this.#ids.set(id);
    this.#open.set(id, approval);
    this.#parked.set(effectId, approval);
  }

  vote(event: EventOf<'approval.voted'>): void {
    this.#pending(event).people.push(event.actor);
  }

  grant(event: EventOf<'approval.granted'>): void {
    const approval = this.#pending(event);
    const { id, quorum, people } = approval;
    const { approvers, actor } = event;
    if (new Set(approvers).size < approvers.length) throw unbound(`approval ${id} counts one person twice`);
    if (approvers.length < quorum) {
      throw unbound(`approval ${id} is granted by ${approvers.length} of ${quorum} people`);
    }
    const absent = approvers.find((person) => person !== actor && !people.includes(person));
    if (absent !== undefined) throw unbound(`approval ${id} counts ${absent}, who did not vote`);
    if (!approvers.includes(actor)) {
      throw unbound(`approval ${id} is granted by ${actor}, who is not among its approvers`);
    }
    approval.state = 'granted';
    approval.people = approvers;
    this.#lastGranted = approval;
  }

  /** An allowance comes with the grant of its approval, from a quorum of the same people. Returns that approval's run. */
  extend({ allowanceId, approvalId, tool, toolHash, approvers }: EventOf<'allowance.granted'>): string {
    const approval = this.#lastGranted;
    this.#lastGranted = undefined;
    const call = approval?.size === 1 ? approval.calls[0] : undefined;
    if (approval?.id !== approvalId || call?.tool !== tool || call.toolHash !== toolHash) {
      throw unbound(`allowance ${allowanceId} does not follow the grant of approval ${approvalId} for its tool`);
    }
    if (new Set(approvers).size < approval.quorum || !approvers.every((person) => approval.people.includes(person))) {
      throw unbound(`allowance ${allowanceId} is not from a quorum of those who granted approval ${approvalId}`);
    }
    return approval.runId;
  }

  knows(approvalId: string): boolean {
    return this.#ids.has(approvalId);
  }

  refuse(event: EventOf<'approval.rejected' | 'approval.lapsed'>): void {
    this.#pending(event).state = event.type === 'approval.rejected' ? 'rejected' : 'lapsed';
  }

  /** Spends the approval of an admission that cites one, or that was parked. */
  spend(event: EventOf<'effect.admitted'>): void {
    const { effectId, approvalId, approvers } = event;
    const approval = this.#parked.get(effectId);
    if (!approval && approvalId === undefined) return;
    if (!approval || approval.id !== approvalId) {
      const cited = approvalId
        ? `approval ${approvalId}, which was not granted for it`
        : 'no approval, though it is parked';
      throw unbound(`effect ${effectId} is admitted with ${cited}`);
    }
    const { id, state, people } = approval;
    if (state !== 'granted') throw unbound(`effect ${effectId} is admitted while approval ${id} is ${state}`);
    const parked = approval.calls.filter((call) => call.effectId === effectId);
    if (approvedSetHashOf([event]) !== approvedSetHashOf(parked)) {
      throw unbound(`effect ${effectId} is admitted as another call than the one that was approved`);
    }
    if (approvers && !(approvers.length === people.length && people.every((person) => approvers.includes(person)))) {
      throw unbound(`effect ${effectId} names other approvers than those who granted approval ${id}`);
    }
    this.#release(effectId, approval);
  }

  deny(effectId: string, runId: string | undefined): void {
    const approval = this.#parked.get(effectId);
    if (!approval || approval.runId !== runId) {
      throw unbound(`effect ${effectId} is denied but is not parked in that run`);
    }
    // A call may leave a set that is still pending, unless it is the last.
    if (approval.state === 'pending' && approval.left === 1) {
      throw unbound(`effect ${effectId} is denied while approval ${approval.id} is pending`);
    }
    this.#release(effectId, approval);
  }

  #release(effectId: string, approval: Approval): void {
    this.#parked.delete(effectId);
    if (--approval.left === 0) this.#open.delete(approval.id);
  }

  #pending({ type, effectId, approvalId, runId, approvedSetHash }: Step): Approval {
    const approval = this.#open.get(approvalId);
    if (approval?.calls[0]?.effectId !== effectId || approval.runId !== runId) {
      throw unbound(
        `${type} is for approval ${approvalId}, on which effect ${effectId} of run ${runId} is not waiting`,
      );
    }
    if (approval.state !== 'pending') throw unbound(`${type} comes after approval ${approvalId} was ${approval.state}`);
    if (approval.approvedSetHash !== approvedSetHash || approval.calls.length < approval.size) {
      throw unbound(`${type} is for another hash than that of approval ${approvalId}`);
    }
    return approval;
  }
}
