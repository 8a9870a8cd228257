import { useQuery } from '@tanstack/react-query';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Link } from 'wouter';
import type { Covenant } from '#contracts/covenant';
import type { Simulation } from '#contracts/covenant-tools';
import { api, useAction } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { StateBadge } from '../../ui/badge.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Diff } from '../../ui/diff.tsx';
import { counted, dateTime, number } from '../../ui/format.ts';
import { Gradual } from '../../ui/gradual.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './covenant.module.css';
import { differenceOf, textOf } from './text.ts';

const DAY_MS = 86_400_000;
const PERIODS = { 1: 'Last day', 7: '7 days', 30: '30 days', 365: 'Year' };

function Kind({ kind, changes }: { kind: Simulation['kinds'][number]; changes: Simulation['changes'] }): ReactNode {
  const { tool, was, becomes, rule, count } = kind;
  const listed = changes.filter(
    (each) => each.tool === tool && each.was === was && each.becomes === becomes && each.rule === rule,
  );
  return (
    <details className={styles.kind}>
      <summary>
        <span className="row spread">
          <span>
            <code className={styles.tools}>
              <Text>{tool}</Text>
            </code>{' '}
            <span className="quiet">
              {rule ? (
                <>
                  by <Text>{rule}</Text>
                </>
              ) : (
                'by no rule'
              )}
            </span>
          </span>
          <span className="row">
            <StateBadge state={was} />
            <ArrowRight aria-label="becomes" />
            <StateBadge state={becomes} />
            <strong>{counted(count, 'call')}</strong>
          </span>
        </span>
      </summary>
      <Gradual items={listed} step={10}>
        {(shown) =>
          shown.map(({ seq, time, runId, reason }) => (
            <p key={seq} className="small">
              <Link href={`/runs/${runId}`}>
                Run, <Time at={time} />
              </Link>{' '}
              <span className="quiet">
                <Text>{reason}</Text>
              </span>
            </p>
          ))
        }
      </Gradual>
      {listed.length < count && (
        <p className="quiet small">{number(count - listed.length)} more are counted, and not listed.</p>
      )}
    </details>
  );
}

function Outcome({
  simulation: { replayed, changed, skipped, stoppedAt, kinds, changes, warnings },
}: {
  simulation: Simulation;
}): ReactNode {
  const calls = counted(replayed, 'call');
  const title =
    replayed === 0
      ? 'There were no calls to try it on'
      : `${changed === 0 ? 'None' : number(changed)} of ${calls} would have gone otherwise`;
  return (
    <>
      <Notice tone={changed > 0 ? 'warn' : replayed > 0 ? 'good' : 'info'} title={title}>
        {replayed > 0 && 'Each was judged again with the arguments and labels that it had. Nothing was run.'}
        {skipped > 0 && ` ${counted(skipped, 'call')} with erased arguments could not be judged.`}
        {stoppedAt && ` There are too many for one simulation, which stopped at ${dateTime(stoppedAt)}.`}
      </Notice>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Text>{warning}</Text>
        </Notice>
      ))}
      {kinds.length > 0 && (
        <Card flush>
          <Gradual items={kinds} step={20}>
            {(shown) => (
              <Rows label="What would change">
                {shown.map((kind) => (
                  <li key={JSON.stringify(kind)}>
                    <Kind kind={kind} changes={changes} />
                  </li>
                ))}
              </Rows>
            )}
          </Gradual>
        </Card>
      )}
    </>
  );
}

interface ReviewProps {
  covenant: Covenant;
  /** The text of the version that it `replaces`. */
  before: string;
  replaces: number;
  hasComments: boolean;
  onSaved(): void;
  onClose(): void;
}

/** The step before saving: what changes in the text, and what that would have changed for real calls. */
export function Review({ covenant, before, replaces, hasComments, onSaved, onClose }: ReviewProps): ReactNode {
  const maySave = useSession().can('tenant.apply');
  const [days, setDays] = useState('30');
  const save = useAction('saveCovenant');
  const lines = useMemo(() => differenceOf(before, textOf(covenant)), [before, covenant]);
  // It is costly, and the ledger records each one, so nothing runs it again unasked.
  const simulation = useQuery({
    queryKey: ['simulateCovenant', days],
    queryFn: ({ signal }) =>
      api.call('simulateCovenant', {
        body: { covenant, from: new Date(Date.now() - Number(days) * DAY_MS).toISOString() },
        signal,
      }),
    staleTime: 'static',
    gcTime: 0,
    retry: false,
  });

  const findings = (
    <>
      <div className="row spread">
        <h3>What it would have changed</h3>
        <Segments<string> label="Period" options={PERIODS} value={days} onChange={setDays} />
      </div>
      <Loaded query={simulation} lines={2}>
        {(result) => <Outcome simulation={result} />}
      </Loaded>
      <h3>What changes in the text</h3>
      {lines.length > 0 ? <Diff lines={lines} /> : <p className="quiet">Only its layout, which is not kept.</p>}
    </>
  );
  if (!maySave)
    return (
      <Dialog wide title="Simulation" onClose={onClose}>
        {findings}
      </Dialog>
    );
  return (
    <Confirm
      wide
      title="Review this change"
      action="Save and enforce"
      disabled={simulation.isPending}
      onClose={onClose}
      onConfirm={() => save.mutateAsync({ body: { covenant, replaces } }).then(onSaved)}
    >
      {findings}
      {hasComments && (
        <Notice tone="warn">
          Comments are not kept. To keep a note with a rule, put it in its <code>reason</code>.
        </Notice>
      )}
      <p className="quiet small">
        It holds at once, for open runs too.{' '}
        <strong>
          The next <code>sluice apply</code> of a tenant file replaces it
        </strong>
        , so download the file once you have saved.
      </p>
    </Confirm>
  );
}
