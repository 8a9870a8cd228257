// How a run ended: its answer, why it failed, and what its checks found.
import type { ReactNode } from 'react';
import type { Finding, Ruling } from '#contracts/checks';
import type { Json } from '#contracts/json';
import type { RunView } from '#contracts/views';
import { Badge, StateBadge, type Tone } from '../../../ui/badge.tsx';
import { counted } from '../../../ui/format.ts';
import { Markdown } from '../../../ui/markdown.tsx';
import { Card } from '../../../ui/page.tsx';
import { Notice } from '../../../ui/states.tsx';
import { Text } from '../../../ui/text.tsx';
import { Value } from '../../../ui/value.tsx';
import { STOP_REASONS } from '../words.ts';
import type { RunProps } from './page.tsx';

const FINDINGS: Record<Finding['result'], [string, Tone]> = {
  passed: ['Passed', 'good'],
  failed: ['Failed', 'bad'],
  'not run': ['Not run', 'warn'],
  skipped: ['Skipped', 'neutral'],
};

export function Answer({ output }: { output: Json }): ReactNode {
  return typeof output === 'string' ? <Markdown>{output}</Markdown> : <Value value={output} />;
}

export function Faults({ ruling }: { ruling?: Ruling }): ReactNode {
  return [...new Set(ruling?.faults)].map((fault) => (
    <p key={fault}>
      <Text lines fold={400}>
        {fault}
      </Text>
    </p>
  ));
}

/** Nothing for a run that is at work, or that simply completed. */
export function Stopped({ run, can }: RunProps): ReactNode {
  const { state, failure, stopReason, unheard } = run;
  const lost = unheard && <p>{counted(unheard, 'message')} did not reach the agent.</p>;
  if (state === 'CANCELLING')
    return (
      <Notice tone="neutral" title="Cancelling">
        Nothing more is admitted. Calls that were in flight are finishing.
      </Notice>
    );
  if (state === 'CANCELLED')
    return (
      <Notice tone="neutral" title="This run was cancelled">
        {lost}
      </Notice>
    );
  if (state === 'COMPLETED' && !can.readResults)
    return <Notice tone="neutral">Its answer is for its owner, admins and auditors.</Notice>;
  if (state !== 'FAILED' && state !== 'FAILING') return null;
  return (
    <Notice tone="bad" title="This run failed">
      {failure ? (
        <Text lines fold={1000}>
          {failure}
        </Text>
      ) : (
        stopReason && STOP_REASONS[stopReason]
      )}
      {!failure && <Faults ruling={run.ruling} />}
      {lost}
    </Notice>
  );
}

export function Ending({ run, can }: RunProps): ReactNode {
  return (
    <>
      <Stopped run={run} can={can} />
      {run.output !== undefined && (
        <Card title="Output">
          <Answer output={run.output} />
        </Card>
      )}
    </>
  );
}

export function Checks({ run: { verdict, ruling } }: { run: RunView }): ReactNode {
  if (!verdict || (verdict === 'unchecked' && !ruling)) return null;
  const { findings = [], looseEnds = [] } = ruling ?? {};
  return (
    <Card title="Checks" actions={<StateBadge state={verdict} />}>
      {findings.map(({ check, result, detail }, at) => (
        <div key={at} className="stack tight small">
          <div className="row spread">
            <Text>{check}</Text>
            <Badge tone={FINDINGS[result][1]}>{FINDINGS[result][0]}</Badge>
          </div>
          {detail && (
            <p className="quiet">
              <Text lines fold={200}>
                {detail}
              </Text>
            </p>
          )}
        </div>
      ))}
      {looseEnds.length > 0 && (
        <p className="small">
          Tried, and not known to have happened:{' '}
          <Text>{[...new Set(looseEnds.map(({ tool }) => tool))].join(', ')}</Text>
        </p>
      )}
      {findings.length === 0 && (
        <p className="quiet small">The evidence service compared its answer with the ledger.</p>
      )}
    </Card>
  );
}
