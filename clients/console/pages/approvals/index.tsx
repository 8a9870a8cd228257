import { ArrowRight, ChevronLeft, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useRoute } from 'wouter';
import { useApi, usePages } from '../../data/api.ts';
import { LinkButton } from '../../ui/button.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { More } from '../../ui/table.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import styles from './approvals.module.css';
import { History } from './history.tsx';
import { NotifyButton } from './notify.tsx';
import { ApprovalPanel } from './panel.tsx';
import { Queue } from './queue.tsx';
import { useSteady } from './steady.ts';

const TABS = [
  { href: '/approvals', label: 'Waiting' },
  { href: '/approvals/history', label: 'History' },
];

function Detail({ id, nextId }: { id: string; nextId?: string }): ReactNode {
  const query = useApi('getApproval', { params: { id } }, { live: true });
  return (
    <Loaded query={query} lines={9}>
      {(approval) => (
        <>
          <ApprovalPanel approval={approval} />
          {!approval.canApprove && nextId && (
            <div className={`${styles.next} phone-only stack`}>
              <LinkButton href={`/approvals/${nextId}`} icon={ArrowRight} kind="primary">
                Next approval
              </LinkButton>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A desk shows the queue beside one approval, which is its first unless another is chosen. A phone shows one or the other. */
function Waiting({ chosenId }: { chosenId?: string }): ReactNode {
  const pending = usePages('listApprovals', { query: { state: 'PENDING' } }, { live: true });
  const steady = useSteady(pending.data ?? []);
  const id = chosenId ?? steady.entries[0]?.approval.id;
  const next = steady.entries.find(({ approval, isGone }) => !isGone && approval.canApprove && approval.id !== id);
  if (!id) {
    return (
      <Card flush>
        <Loaded query={pending}>
          {() => (
            <Empty icon={CircleCheck} title="Nothing is waiting">
              When a rule asks for a person, the call appears here at once.
            </Empty>
          )}
        </Loaded>
      </Card>
    );
  }
  return (
    <div className={styles.split}>
      <div className={chosenId && 'desk-only'}>
        <Card flush>
          <Loaded query={pending}>{() => <Queue steady={steady} currentId={id} />}</Loaded>
          <More pages={pending} />
        </Card>
      </div>
      <div className={chosenId ? 'stack' : 'stack desk-only'}>
        <Detail key={id} id={id} nextId={next?.approval.id} />
      </div>
    </div>
  );
}

export default function Approvals(): ReactNode {
  const [, params] = useRoute('/approvals/:id');
  const isHistory = params?.id === 'history';
  const chosenId = isHistory ? undefined : params?.id;
  return (
    <>
      <div className={chosenId ? 'stack desk-only' : 'stack'}>
        <PageHeader title="Approvals" actions={<NotifyButton />} />
        <Tabs label="Approvals" tabs={TABS} />
      </div>
      {chosenId && (
        <h1 className={`${styles.back} phone-only`}>
          <Link href="/approvals" className="back">
            <ChevronLeft />
            Approvals
          </Link>
        </h1>
      )}
      {isHistory ? <History /> : <Waiting chosenId={chosenId} />}
    </>
  );
}
