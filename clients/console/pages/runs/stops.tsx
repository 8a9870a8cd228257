import { OctagonPause, Play, ShieldCheck } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import type { StopView } from '#contracts/stops';
import { stoppedBy } from '../../app/stop-banner.tsx';
import { useAction, useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Input, Select } from '../../ui/form.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import { toast } from '../../ui/toast.tsx';

type Kind = StopView['kind'];

const KINDS = { agent: 'An agent', workflow: 'A workflow', tool: 'A tool', account: 'An account' };

function AddStop({ first, onClose }: { first: Kind; onClose(): void }): ReactNode {
  const [kind, setKind] = useState(first);
  const add = useAction('addStop');
  const definitions = useApi('listAgents').data?.items ?? [];
  const tools = useApi('listTools', { query: { limit: 1000 } }, { enabled: kind === 'tool' }).data?.items ?? [];
  const known = kind === 'tool' ? tools : definitions.filter((definition) => definition.kind === kind);
  const list = useId();
  const stop = async (fields: FormData): Promise<void> => {
    const [name, reason] = ['name', 'reason'].map((field) => `${fields.get(field) ?? ''}`.trim() || undefined);
    const { warning } = await add.mutateAsync({ body: { kind, name, reason } });
    if (warning) toast(warning, 'bad');
    else toast('Stopped');
  };
  const words = kind === 'tenant' ? 'Stop everything' : 'Stop one';
  return (
    <Confirm title={words} action="Stop now" danger onConfirm={stop} onClose={onClose}>
      {kind === 'tenant' ? (
        <p>
          Every call of every agent is denied until an admin lifts the stop. People can still sign in, read and cancel.
        </p>
      ) : (
        <>
          <Select label="What" value={kind} onChange={({ target }) => setKind(target.value as Kind)}>
            {Object.entries(KINDS).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </Select>
          <Input
            key={kind}
            name="name"
            label="Name"
            required
            mono
            list={list}
            autoComplete="off"
            autoCapitalize="none"
            hint={kind === 'tool' && 'One tool, or a pattern such as shop.*'}
          />
          <datalist id={list}>
            {known.map(({ name }) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </>
      )}
      <Input name="reason" label="Reason (optional)" hint="Admins and auditors see it." />
    </Confirm>
  );
}

function Lift({ stop }: { stop: StopView }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const lift = useAction('liftStop', { done: 'Lifted' });
  return (
    <>
      <Button small icon={Play} onClick={() => setAsking(true)}>
        Lift
      </Button>
      {isAsking && (
        <Confirm
          title="Lift this stop?"
          action="Lift the stop"
          onConfirm={() => lift.mutateAsync({ params: { id: stop.id } })}
          onClose={() => setAsking(false)}
        >
          <p>
            The covenant will decide again for <Text>{stoppedBy(stop)}</Text>.
          </p>
        </Confirm>
      )}
    </>
  );
}

export function StopsPage(): ReactNode {
  const mayStop = useSession().can('tenant.apply');
  const stops = useApi('listStops', {}, { live: true });
  const [adding, setAdding] = useState<Kind>();
  const columns: Column<StopView>[] = [
    {
      header: 'Stopped',
      cell: (stop) => (
        <strong>
          <Text>{stoppedBy(stop).replace(/^./, (first) => first.toUpperCase())}</Text>
        </strong>
      ),
    },
    { header: 'Reason', cell: ({ reason }) => reason && <Text fold={200}>{reason}</Text> },
    { header: 'By', cell: ({ addedBy }) => addedBy && <Text>{addedBy}</Text> },
    { header: 'Since', cell: ({ addedAt }) => <Time at={addedAt} /> },
    {
      header: '',
      cell: (stop) =>
        mayStop && (
          <div className="row" style={{ justifyContent: 'end' }}>
            <Lift stop={stop} />
          </div>
        ),
    },
  ];
  return (
    <>
      <PageHeader
        title="Stops"
        back={{ href: '/runs', label: 'Runs' }}
        description="A stop denies calls from the moment that it is made until it is lifted. It cancels no run."
        actions={
          mayStop && (
            <>
              <Button onClick={() => setAdding('agent')}>Stop an agent or tool</Button>
              <Button kind="danger" icon={OctagonPause} onClick={() => setAdding('tenant')}>
                Stop everything
              </Button>
            </>
          )
        }
      />
      <Card flush>
        <Loaded
          query={stops}
          empty={
            <Empty icon={ShieldCheck} tone="good" title="Nothing is stopped">
              The covenant decides every call.
            </Empty>
          }
        >
          {({ items }) => <Table label="Stops in force" rows={items} columns={columns} keyOf={({ id }) => id} />}
        </Loaded>
      </Card>
      {adding && <AddStop first={adding} onClose={() => setAdding(undefined)} />}
    </>
  );
}
