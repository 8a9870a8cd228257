import type { InputOf } from '#contracts/operations';
import type { ApprovalView } from '#contracts/views';
import { approvedSetHash } from './hashes.ts';
import type { Abortable } from './request.ts';
import type { Sluice } from './sluice.ts';

export interface VoteOptions extends Abortable {
  reason?: string;
  /** With an approval: also allows similar calls, for a time. */
  similar?: InputOf<'approve'>['body']['similar'];
}

export interface Approval extends ApprovalView {
  /** Votes for the calls that this object shows. Throws `HashMismatch`, and sends nothing, if its hash covers others. */
  approve(options?: VoteOptions): Promise<Approval>;
  reject(options?: Omit<VoteOptions, 'similar'>): Promise<Approval>;
}

export class HashMismatch extends Error {
  override name = 'HashMismatch';
}

export function requireHashOfCalls(view: ApprovalView): void {
  if (approvedSetHash(view) === view.approvedSetHash) return;
  throw new HashMismatch(`The hash of approval ${view.id} is not that of the calls it shows. No vote was sent.`);
}

export function approvalOf(sluice: Sluice, view: ApprovalView): Approval {
  async function vote(
    decision: 'approve' | 'reject',
    { reason, similar, signal }: VoteOptions = {},
  ): Promise<Approval> {
    if (decision === 'approve') requireHashOfCalls(approval);
    const body = { approvedSetHash: approval.approvedSetHash, reason, similar };
    return approvalOf(sluice, await sluice.call(decision, { params: { id: view.id }, body, signal }));
  }

  const approval: Approval = {
    ...view,
    approve: (options) => vote('approve', options),
    reject: (options) => vote('reject', options),
  };
  return approval;
}
