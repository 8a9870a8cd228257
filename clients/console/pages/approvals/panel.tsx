import { type ReactNode, useMemo } from 'react';
import type { ApprovalView } from '#contracts/views';
import { approvedSetHash } from '../../../sdk/hashes.ts';
import { useSession } from '../../data/session.ts';
import { Id } from '../../ui/copy.tsx';
import { Notice } from '../../ui/states.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './approvals.module.css';
import { CallPart } from './call.tsx';
import { Decision } from './decision.tsx';
import { Request, Rules, Votes } from './grounds.tsx';
import { Standing } from './standing.tsx';

/** All that a person needs to decide one approval, and the buttons to do it. */
export function ApprovalPanel({ approval }: { approval: ApprovalView }): ReactNode {
  const { subject } = useSession();
  const { id, runId, state, calls, votes, canApprove, requestedAt, erased } = approval;
  const isSound = useMemo(() => approvedSetHash({ runId, calls }), [runId, calls]) === approval.approvedSetHash;
  const isPending = state === 'PENDING';
  return (
    <article className="card" aria-label="Approval">
      <div className={styles.part} data-strip>
        <div className="row spread small">
          <span className="quiet">
            {calls.length > 1 ? `${calls.length} calls. ` : ''}Asked <Time at={requestedAt} />
          </span>
          <Standing approval={approval} />
        </div>
        {!isSound && !erased && (
          <Notice tone="bad" title="Do not trust what is shown here">
            The approval’s hash is not that of these calls, so it cannot be approved from this page.
          </Notice>
        )}
        {state === 'LAPSED' && (
          <Notice tone="neutral">
            It expired, was withdrawn or its run ended before it was decided. Nothing was done.
          </Notice>
        )}
        {isPending && !canApprove && (
          <Notice>
            {votes.some((vote) => vote.subject === subject)
              ? 'Your vote is counted. It is waiting for others.'
              : 'The rule that asked does not name you as an approver.'}
          </Notice>
        )}
      </div>
      {calls.map((call, index) => (
        <CallPart
          key={call.effectId}
          call={call}
          position={calls.length > 1 ? `Call ${index + 1} of ${calls.length}` : undefined}
          isDecided={state === 'APPROVED'}
        />
      ))}
      <Rules approval={approval} />
      <Request approval={approval} />
      <Votes approval={approval} />
      {isSound && (
        <div className={styles.part} data-strip>
          <div className="row quiet small">
            <span>Hash checked in this browser</span>
            <Id what="hash">{approval.approvedSetHash}</Id>
          </div>
        </div>
      )}
      {canApprove && <Decision key={id} approval={approval} isSound={isSound} />}
    </article>
  );
}
