import { Check, Eraser, LoaderCircle } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { ErasureView } from '#contracts/erasure';
import { useAction, usePages } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Id } from '../../ui/copy.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Input } from '../../ui/form.tsx';
import { counted } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';

const PROGRESS_MS = 1000;

const KINDS = { owner: 'They ran agents', subject: 'Calls were about them' };
const CONSEQUENCES = {
  owner:
    'Their open runs are cancelled. Their memories, files and credentials go, and all the text of their runs. They can still sign in until you remove them.',
  subject:
    'The calls and memories about them go, with whatever in those runs names them or followed from it. ' +
    "A run that needed it is cancelled. A short id, such as 42, can take other people's text with it.",
};

function Erase({ onClose }: { onClose(): void }): ReactNode {
  const erase = useAction('erasePerson', { done: 'The erasure has begun' });
  const [kind, setKind] = useState<keyof typeof KINDS>('owner');
  const [name, setName] = useState('');
  const [again, setAgain] = useState('');
  const plain = { required: true, autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };
  return (
    <Confirm
      title="Erase a person"
      action="Erase for good"
      danger
      disabled={!name || name !== again}
      onClose={onClose}
      onConfirm={() => erase.mutateAsync({ body: { [kind]: name } })}
    >
      <Segments label="Who they are" options={KINDS} value={kind} onChange={setKind} />
      <Input
        label={kind === 'owner' ? 'Their name, exactly' : 'The address or id that calls named'}
        value={name}
        onChange={({ target }) => setName(target.value)}
        hint="Someone who is both needs both erasures."
        {...plain}
      />
      <Notice tone="warn" title="This cannot be undone">
        {CONSEQUENCES[kind]} The ledger keeps its proof, and backups keep everything.
      </Notice>
      <Input
        label="Type it again to confirm"
        value={again}
        onChange={({ target }) => setAgain(target.value)}
        {...plain}
      />
    </Confirm>
  );
}

const columns: Column<ErasureView>[] = [
  {
    header: 'Whom',
    cell: ({ owner, subject = '' }) =>
      owner === undefined ? (
        <>
          A subject, <Id what="hash">{subject}</Id>
        </>
      ) : (
        <strong>
          <Text>{owner}</Text>
        </strong>
      ),
  },
  {
    header: 'State',
    cell: ({ state, stage }) => (
      <span role="status">
        {state === 'DONE' ? (
          <Badge tone="good" icon={Check}>
            Erased
          </Badge>
        ) : (
          <Badge tone="info" icon={LoaderCircle}>
            Erasing {stage}
          </Badge>
        )}
      </span>
    ),
  },
  {
    header: 'Removed',
    cell: ({ removed }) =>
      `${counted(removed.payloads, 'payload')}, ${counted(removed.memories, 'memory', 'memories')}`,
  },
  {
    header: 'Asked by',
    cell: ({ requestedBy, requestedAt }) => (
      <>
        <Text>{requestedBy}</Text>, <Time at={requestedAt} />
      </>
    ),
  },
];

export function Erasures(): ReactNode {
  const erasures = usePages('listErasures', {}, { live: true });
  const [isAsking, setAsking] = useState(false);
  const { refetch, data } = erasures;
  const isRunning = data?.some(({ state }) => state === 'RUNNING');
  // Its stages leave no events, so nothing else would tell of its progress.
  useEffect(() => {
    const timer = isRunning ? setInterval(() => refetch({ cancelRefetch: false }), PROGRESS_MS) : undefined;
    return () => clearInterval(timer);
  }, [isRunning, refetch]);
  return (
    <Card
      flush
      title="Erasures"
      actions={
        <Button kind="danger" icon={Eraser} onClick={() => setAsking(true)}>
          Erase a person
        </Button>
      }
    >
      <Loaded
        query={erasures}
        empty={
          <Empty icon={Eraser} title="Nobody has been erased">
            An erasure removes a person's text everywhere, and the ledger still verifies.
          </Empty>
        }
      >
        {(rows) => <Table label="Erasures" rows={rows} columns={columns} keyOf={({ id }) => id} />}
      </Loaded>
      <More pages={erasures} />
      {isAsking && <Erase onClose={() => setAsking(false)} />}
    </Card>
  );
}
