import { ReceiptText, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunAbilities } from '#contracts/timeline';
import type { RunView } from '#contracts/views';
import { api, useApi } from '../../../data/api.ts';
import { LabelBadges, StateBadge } from '../../../ui/badge.tsx';
import { LinkButton } from '../../../ui/button.tsx';
import { DownloadButton } from '../../../ui/download-button.tsx';
import { PageHeader } from '../../../ui/page.tsx';
import { Loaded, Notice } from '../../../ui/states.tsx';
import { Tabs } from '../../../ui/tabs.tsx';
import { Text } from '../../../ui/text.tsx';
import { CancelButton } from '../cancel.tsx';
import { titleOf, workerOf } from '../words.ts';
import { About, Given } from './about.tsx';
import { Attention } from './attention.tsx';
import { Chat } from './chat.tsx';
import { Files } from './files.tsx';
import { InputCard } from './input.tsx';
import { Ending } from './outcome.tsx';
import { Plan } from './plan.tsx';
import styles from './run.module.css';
import { Timeline } from './timeline.tsx';

export interface RunProps {
  run: RunView;
  can: RunAbilities;
}

function Header({ run, can }: RunProps): ReactNode {
  const { id: runId, parentId } = run;
  return (
    <PageHeader
      title={`${workerOf(run)} run`}
      heading={
        <span className={styles.title}>
          <Text clip={90}>{titleOf(run)}</Text>
        </span>
      }
      back={parentId ? { href: `/runs/${parentId}`, label: 'Parent run' } : { href: '/runs', label: 'Runs' }}
      description={
        <div className="row">
          <StateBadge state={run.state} />
          <LabelBadges labels={run.labels} />
        </div>
      }
      actions={
        <>
          <CancelButton run={run} />
          {can.readEvidence && (
            <LinkButton icon={ScrollText} href={`/evidence?runId=${runId}`}>
              Evidence
            </LinkButton>
          )}
          {run.sealedAt && (
            <DownloadButton
              icon={ReceiptText}
              name={`${runId}.receipt.jsonl`}
              send={() => api.send('getReceipt', { params: { runId } })}
            >
              Receipt
            </DownloadButton>
          )}
        </>
      }
    />
  );
}

function Run({ run, can, tab = '' }: RunProps & { tab?: string }): ReactNode {
  const attention = <Attention run={run} can={can} />;
  const plan = (
    <>
      {attention}
      <Ending run={run} can={can} />
      {can.readPlan && <Plan runId={run.id} />}
      {run.workflow && <InputCard runId={run.id} />}
    </>
  );
  const panels: Record<string, false | [label: string, ReactNode]> = {
    '': run.workflow ? ['Plan', plan] : ['Chat', <Chat key="chat" run={run} can={can} />],
    plan: can.readPlan && !run.workflow && ['Plan', plan],
    timeline: [
      'Timeline',
      <>
        {attention}
        <Timeline run={run} can={can} />
      </>,
    ],
    files: can.readFiles && ['Files', <Files key="files" runId={run.id} />],
    details: [
      'Details',
      <>
        <About run={run} />
        <Given run={run} />
      </>,
    ],
  };
  const tabs = Object.entries(panels).flatMap(([name, panel]) =>
    panel ? [{ name, href: `/runs/${run.id}${name && `/${name}`}`, label: panel[0], content: panel[1] }] : [],
  );
  const current = tabs.find(({ name }) => name === tab) ?? tabs[0];
  return (
    <>
      <Header run={run} can={can} />
      {run.erased && (
        <Notice tone="neutral" title="Some of this run's content was erased">
          What happened, and the proof of it, are kept.
        </Notice>
      )}
      <Tabs label="This run" tabs={tabs} />
      <div className={styles.layout}>
        <div className="stack">{current?.content}</div>
        {current?.name !== 'details' && (
          <div className={`stack ${styles.side}`}>
            <About run={run} />
          </div>
        )}
      </div>
    </>
  );
}

export function RunPage({ runId, tab }: { runId: string; tab?: string }): ReactNode {
  const run = useApi('getRun', { params: { runId } }, { live: true });
  const can = useApi('getRunAbilities', { params: { runId } }, { live: true });
  return (
    <Loaded query={run}>
      {(view) => <Loaded query={can}>{(abilities) => <Run run={view} can={abilities} tab={tab} />}</Loaded>}
    </Loaded>
  );
}
