// What an excerpt says of each call, gathered from its events.
import type { EventOf, EvidenceEvent } from '#contracts/events';
import type { Json } from '#contracts/json';
import { SYSTEM } from '#contracts/tokens';
import type { Content, Source } from './content.ts';

interface ApprovalAccount {
  id: string;
  quorum?: number;
  state?: 'granted' | 'rejected' | 'lapsed';
  approvers?: string[];
  votes: { by: string; at: string; decision: 'approve' | 'reject'; reason?: Json }[];
}

interface Outcome {
  state: string;
  at: string;
  /** The person who said what became of it, and why. */
  resolvedBy?: string;
  reason?: Json;
  source: Source;
  /** JSON text, so that no number is rounded. */
  result?: string;
  error?: Json;
}

/** A field is absent if the file does not have the event that says it. */
export interface CallAccount {
  seq: number;
  time: string;
  runId?: string;
  effectId?: string;
  tool?: string;
  eval?: true;
  /** The agent that proposed it, and the person for whom it acted. */
  agent?: string;
  owner?: string;
  args?: Json;
  argsSource?: Source;
  rule?: string;
  covenantVersion?: number;
  approval?: ApprovalAccount;
  allowanceId?: string;
  admittedAt?: string;
  attempts?: number;
  denial?: { at: string; control: number; code: string; reason?: string };
  /** Its settlement, and then any resolution. */
  outcomes: Outcome[];
}

type Decision = EventOf<'effect.admitted' | 'effect.parked' | 'effect.denied'>;
type ApprovalStep = Extract<EvidenceEvent, { type: `approval.${string}` }>;
type OfCall = Pick<CallAccount, 'seq' | 'time' | 'runId' | 'effectId' | 'tool' | 'eval'>;

export class Calls {
  readonly all: CallAccount[] = [];
  readonly #byEffect = new Map<string | undefined, CallAccount>();
  readonly #approvals = new Map<string, ApprovalAccount>();

  tell(event: EvidenceEvent, content: Content): void {
    switch (event.type) {
      case 'effect.parked':
      case 'effect.admitted':
      case 'effect.denied':
        this.#decide(event, content);
        break;
      case 'effect.resent':
        this.#callOf(event).attempts = event.attempt;
        break;
      case 'effect.settled':
      case 'effect.resolved':
        this.#callOf(event).outcomes.push({
          state: event.state,
          at: event.time,
          resolvedBy: 'actor' in event && event.actor !== SYSTEM ? event.actor : undefined,
          reason: content.member('reason'),
          source: content.source,
          result: content.textOf('result'),
          error: content.member('error') ?? undefined,
        });
        break;
      case 'approval.voted':
      case 'approval.granted':
      case 'approval.rejected':
      case 'approval.lapsed':
        this.#vote(event, content);
        break;
    }
  }

  #callOf({ seq, time, runId, effectId, tool, eval: isEval }: OfCall): CallAccount {
    const known = this.#byEffect.get(effectId);
    if (known) return Object.assign(known, { tool: known.tool ?? tool });
    const call: CallAccount = { seq, time, runId, effectId, tool, eval: isEval, outcomes: [] };
    if (effectId !== undefined) this.#byEffect.set(effectId, call);
    this.all.push(call);
    return call;
  }

  /** The calls of a set share one. */
  #approvalOf(id: string): ApprovalAccount {
    const approval = this.#approvals.get(id) ?? { id, votes: [] };
    this.#approvals.set(id, approval);
    return approval;
  }

  #decide(event: Decision, content: Content): void {
    const call = this.#callOf(event);
    call.agent ??= event.actor;
    call.owner ??= event.owner;
    call.rule ??= event.rule;
    call.covenantVersion ??= event.covenantVersion;
    if (call.argsSource !== 'proved') Object.assign(call, { args: content.member('args'), argsSource: content.source });
    const approval = event.approvalId === undefined ? undefined : this.#approvalOf(event.approvalId);
    call.approval ??= approval;

    if (event.type === 'effect.denied') {
      call.denial = { at: event.time, control: event.control, code: event.code, reason: event.reason };
    } else if (event.type === 'effect.admitted') {
      Object.assign(call, { admittedAt: event.time, allowanceId: event.allowanceId });
      if (approval) Object.assign(approval, { state: 'granted', approvers: event.approvers ?? approval.approvers });
    } else if (approval) approval.quorum = event.quorum;
  }

  #vote(event: ApprovalStep, content: Content): void {
    const approval = this.#approvalOf(event.approvalId);
    this.#callOf(event).approval ??= approval;
    if (event.type === 'approval.lapsed') approval.state = 'lapsed';
    else {
      const decision = event.type === 'approval.rejected' ? 'reject' : 'approve';
      approval.votes.push({ by: event.actor, at: event.time, decision, reason: content.member('reason') });
      if (event.type === 'approval.rejected') approval.state = 'rejected';
      if (event.type === 'approval.granted') Object.assign(approval, { state: 'granted', approvers: event.approvers });
    }
  }
}
