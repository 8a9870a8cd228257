import { Check, ExternalLink, KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WantedCredential } from '#contracts/operations/setup';
import type { Holder } from '#contracts/operations/upstreams';
import type { CredentialSummary } from '#contracts/upstreams';
import { useAction, useApi } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Input } from '../../ui/form.tsx';
import { Card } from '../../ui/page.tsx';
import { SecretInput } from '../../ui/secret-input.tsx';
import { Empty, ErrorNotice, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';

interface Row {
  connector: string;
  /** Absent once the connector takes none. */
  wanted?: WantedCredential;
  given?: CredentialSummary;
}

interface Asking {
  about: { params: { connector: string }; query: Holder };
  onClose(): void;
}

function GiveValue({ about, onClose }: Asking): ReactNode {
  const set = useAction('setCredential', { done: 'The credential is set' });
  return (
    <Confirm
      title={`A key for ${about.params.connector}`}
      action="Set key"
      onClose={onClose}
      onConfirm={(fields) => set.mutateAsync({ ...about, body: { value: `${fields.get('value')}` } })}
    >
      <SecretInput />
    </Confirm>
  );
}

/** The address is pasted, since a page that finished by itself would do so for whoever was sent the link. */
function SignIn({ about, url, onClose }: Asking & { url: string }): ReactNode {
  const finish = useAction('finishAuthorization', { done: 'Connected' });
  return (
    <Confirm
      title={`Connect ${about.params.connector}`}
      action="Finish"
      onClose={onClose}
      onConfirm={(fields) => finish.mutateAsync({ ...about, body: { returned: `${fields.get('returned')}` } })}
    >
      <p>1. Grant access there, in a new tab.</p>
      <a className="button" href={url} target="_blank" rel="noreferrer">
        <ExternalLink />
        Open {new URL(url).host}
      </a>
      <Input
        label="2. Paste the address that you come back to"
        name="returned"
        type="url"
        mono
        required
        autoComplete="off"
      />
    </Confirm>
  );
}

/** The caller's own, or the tenant's, which are shown only if there are any. */
export function Credentials({ shared }: { shared?: true }): ReactNode {
  const query = { shared };
  const wanted = useApi('listWantedCredentials');
  const given = useApi('listCredentials', { query }, { live: true });
  const begin = useAction('beginAuthorization');
  const remove = useAction('deleteCredential', { done: 'The credential is deleted' });
  const [asked, ask] = useState<{ to: 'give' | 'delete'; connector: string }>();
  const about = (connector: string): Asking['about'] => ({ params: { connector }, query });
  const close = (): void => ask(undefined);

  const rows = new Map<string, Row>();
  for (const each of wanted.data?.items ?? [])
    if ((each.holder === 'person') === !shared) rows.set(each.connector, { connector: each.connector, wanted: each });
  for (const each of given.data?.items ?? [])
    rows.set(each.connector, { connector: each.connector, ...rows.get(each.connector), given: each });
  const error = wanted.error ?? given.error;
  if (shared && rows.size === 0 && !error) return null;

  const columns: Column<Row>[] = [
    {
      header: 'Connector',
      cell: (row) => (
        <>
          <strong>{row.connector}</strong>
          {row.wanted?.holder === 'listing' && <span className="quiet"> only to list its tools</span>}
        </>
      ),
    },
    {
      header: 'State',
      cell: (row) =>
        row.given ? (
          <>
            <Badge tone="good" icon={Check}>
              Connected
            </Badge>{' '}
            <Time at={row.given.setAt} />
          </>
        ) : (
          <Badge>Not connected</Badge>
        ),
    },
    {
      header: 'Bound to',
      cell: (row) =>
        row.given && (
          <code>
            <Text>{row.given.boundTo}</Text>
          </code>
        ),
    },
    {
      header: '',
      numeric: true,
      cell: ({ connector, ...row }) => (
        <>
          {row.wanted?.form === 'value' && (
            <Button small onClick={() => ask({ to: 'give', connector })}>
              {row.given ? 'Replace key' : 'Set key'}
            </Button>
          )}
          {row.wanted?.form === 'oauth' && (
            <Button small disabled={begin.isPending} onClick={() => begin.mutate(about(connector))}>
              {row.given ? 'Connect again' : 'Connect'}
            </Button>
          )}{' '}
          {row.given && (
            <Button small kind="danger" onClick={() => ask({ to: 'delete', connector })}>
              Delete
            </Button>
          )}
        </>
      ),
    },
  ];
  const title = shared ? "The tenant's accounts" : 'Your accounts';
  const all = {
    data: wanted.data && given.data && [...rows.values()],
    error,
    refetch: () => Promise.all([wanted.refetch(), given.refetch()]),
  };
  return (
    <>
      <ErrorNotice error={begin.error} />
      <Card flush title={title}>
        <Loaded
          query={all}
          lines={2}
          empty={
            <Empty icon={KeyRound} title="No connector needs your account">
              One that acts as you, with your own key or sign-in, would be listed here.
            </Empty>
          }
        >
          {(shown) => <Table label={title} rows={shown} columns={columns} keyOf={({ connector }) => connector} />}
        </Loaded>
      </Card>
      {begin.data && <SignIn about={begin.variables as Asking['about']} url={begin.data.url} onClose={begin.reset} />}
      {asked?.to === 'give' && <GiveValue about={about(asked.connector)} onClose={close} />}
      {asked?.to === 'delete' && (
        <Confirm
          title={`Delete the credential for ${asked.connector}?`}
          action="Delete credential"
          danger
          onClose={close}
          onConfirm={() => remove.mutateAsync(about(asked.connector))}
        >
          <p>Calls that need it will fail. Sluice forgets it, and does not revoke it at the upstream.</p>
        </Confirm>
      )}
    </>
  );
}
