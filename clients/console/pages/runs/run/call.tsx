// One proposal: a line that says how far it came, which opens to all that is known of it.
import { ChevronRight } from 'lucide-react';
import { memo, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { EntryOf, RunAbilities } from '#contracts/timeline';
import { Arguments } from '../../../ui/arguments.tsx';
import { StateBadge } from '../../../ui/badge.tsx';
import { Id } from '../../../ui/copy.tsx';
import { dateTime, duration } from '../../../ui/format.ts';
import { Facts } from '../../../ui/page.tsx';
import { Text } from '../../../ui/text.tsx';
import { costOf } from '../words.ts';
import { Resolve } from './attention.tsx';
import styles from './call.module.css';
import { Controls, Gates, progressOf } from './controls.tsx';
import { Result } from './result.tsx';
import { Whole } from './withheld.tsx';

interface CallProps {
  runId: string;
  call: EntryOf<'call'>;
  can: RunAbilities;
}

function Detail({ runId, call, can }: CallProps): ReactNode {
  const { tool, state, effectId, denial, approval, durationMs, cost, resolvedBy, reason } = call;
  const rule = denial?.rule ?? call.rule;
  const votes = approval?.votes.map(
    ({ subject, decision }) => `${subject} ${decision === 'approve' ? 'approved' : 'rejected'}`,
  );
  const hasOutcome = state === 'SUCCEEDED' || state === 'FAILED' || state === 'UNKNOWN';
  return (
    <div className={`stack ${styles.detail}`}>
      <Controls call={call} />
      <Facts
        facts={{
          'Denied because': denial && <Text lines>{denial.reason}</Text>,
          'Asked because': reason && <Text lines>{reason}</Text>,
          Rule: rule && (
            <>
              <code>
                <Text>{rule}</Text>
              </code>{' '}
              <span className="quiet">under covenant {call.covenantVersion}</span>
            </>
          ),
          Approval: approval && (
            <span className="row">
              <StateBadge state={approval.state} />
              <Text>{votes?.join(', ') ?? ''}</Text>
              <Link href={`/approvals/${approval.id}`}>Open</Link>
            </span>
          ),
          Allowance: call.allowanceId && <Id>{call.allowanceId}</Id>,
          Proposed: can.readEvidence ? (
            <Link href={`/evidence/${call.seq}`}>{dateTime(call.time)}</Link>
          ) : (
            dateTime(call.time)
          ),
          Took: durationMs !== undefined && duration(durationMs),
          Cost: cost && costOf(cost),
          Model: cost?.model,
          'Resolved by': resolvedBy && <Text>{resolvedBy}</Text>,
          Effect: effectId && <Id>{effectId}</Id>,
        }}
      />
      <section className="stack tight">
        <p className="eyebrow">Arguments</p>
        <Whole runId={runId} entry={call}>
          {({ args = {}, origins = {} }) => <Arguments args={args} origins={origins} />}
        </Whole>
      </section>
      {effectId && hasOutcome && can.readResults && <Result key={state} effectId={effectId} />}
      {effectId && state === 'UNKNOWN' && can.resolve && (
        <div>
          <Resolve effect={{ id: effectId, tool }} />
        </div>
      )}
    </div>
  );
}

export const Call = memo((props: CallProps): ReactNode => {
  const [isOpen, setOpen] = useState(false);
  const { call } = props;
  const { tool, summary, denial, durationMs, cost } = call;
  // A summary begins with the tool, which is shown already.
  const gist = summary?.split(' with ').slice(1).join(' with ') || (cost && costOf(cost));
  return (
    <details className={styles.call} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight />
        <code>
          <Text>{tool}</Text>
        </code>
        <span className={styles.standing}>
          <span className="quiet small desk-only">{durationMs !== undefined && duration(durationMs)}</span>
          <Gates call={call} />
          <StateBadge state={call.state} />
        </span>
        {gist && (
          <span className={styles.gist}>
            <Text clip={160}>{gist}</Text>
          </span>
        )}
        {denial && (
          <span className={styles.gist} data-tone="bad">
            {progressOf(call)}. <Text clip={160}>{denial.reason}</Text>
          </span>
        )}
      </summary>
      {isOpen && <Detail {...props} />}
    </details>
  );
});
