// Why a person is being asked, and who has answered.
import type { ReactNode } from 'react';
import { Link, useRoute } from 'wouter';
import type { Requirement } from '#contracts/policy';
import type { ApprovalView } from '#contracts/views';
import { LabelBadges, StateBadge } from '../../ui/badge.tsx';
import { counted } from '../../ui/format.ts';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './approvals.module.css';

const either = new Intl.ListFormat('en', { type: 'disjunction' });

function quorumOf({ count, roles, notOwner }: Requirement, votes = 0): string {
  const who = either.format(
    roles.map((role) => (role === 'owner' ? 'the run’s owner' : `${/^[aeiou]/.test(role) ? 'an' : 'a'} ${role}`)),
  );
  const except = notOwner ? ', and not the run’s owner' : '';
  return count === 1
    ? `Needs ${who}${except}.`
    : `Needs ${counted(count, 'person', 'people')}, each ${who}${except}: ${votes} so far.`;
}

export function Request({ approval }: { approval: ApprovalView }): ReactNode {
  const { request, vouched, owner, labels, runId, erased } = approval;
  const [isOnRun] = useRoute(`/runs/${runId}/*?`);
  return (
    <div className={styles.part}>
      <div className="row spread">
        <h3 className="eyebrow">The request</h3>
        {!isOnRun && (
          <Link href={`/runs/${runId}`} className="small">
            Open the run
          </Link>
        )}
      </div>
      {request ? (
        <blockquote className={styles.request}>
          <Text lines fold={300}>
            {request}
          </Text>
        </blockquote>
      ) : (
        <p className="quiet">{erased ? 'It has been erased.' : 'This run was opened with no request.'}</p>
      )}
      <div className="row small">
        <span className="quiet">
          {request && vouched ? 'Written by a person, for ' : 'For '}
          <Text>{owner}</Text>.{request && !vouched && <strong> Anyone may have written it.</strong>}
        </span>
        <LabelBadges labels={labels} />
      </div>
    </div>
  );
}

export function Rules({ approval: { requirements, tally } }: { approval: ApprovalView }): ReactNode {
  return (
    <div className={styles.part}>
      <h3 className="eyebrow">Why it needs a person</h3>
      {requirements.map((requirement, index) => (
        <div key={`${requirement.rule} ${requirement.reason}`}>
          <p>
            <Text lines>{requirement.reason}</Text>
          </p>
          <p className="quiet small">
            {!requirement.reason.includes(requirement.rule) && (
              <>
                Rule <Text>{requirement.rule}</Text>.{' '}
              </>
            )}
            {quorumOf(requirement, tally[index])}
          </p>
        </div>
      ))}
    </div>
  );
}

export function Votes({ approval: { votes, allowance } }: { approval: ApprovalView }): ReactNode {
  if (votes.length === 0) return null;
  return (
    <div className={styles.part}>
      <h3 className="eyebrow">Votes</h3>
      {votes.map(({ subject = '', decision, at, reason }) => (
        <div key={subject} className="stack tight">
          <div className="row small">
            <StateBadge state={decision === 'approve' ? 'APPROVED' : 'REJECTED'} />
            <strong>
              <Text>{subject}</Text>
            </strong>
            <span className="quiet">
              <Time at={at} />
            </span>
          </div>
          {reason && (
            <p>
              <Text lines fold={300}>
                {reason}
              </Text>
            </p>
          )}
        </div>
      ))}
      {allowance && (
        <p className="quiet small">
          Similar calls in this run need not ask. That ends <Time at={allowance.expiresAt} />, or when it is withdrawn
          under <Link href="/connections">Connections</Link>.
        </p>
      )}
    </div>
  );
}
