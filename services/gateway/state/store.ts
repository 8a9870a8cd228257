// The three statements that move a tenant's state to and from the database: lock, load and commit.
import { canonical } from '#contracts/json';
import { byteaArray, textArray } from '#infra/database/arrays';
import type { Query } from '#infra/database/database';
import type { Head } from './rows.ts';
import type { Table } from './table.ts';
import { type TenantState, UNREAD } from './tenant-state.ts';

function tablesOf(state: TenantState): [string, Table<{ id: string }>][] {
  return Object.entries(state.tables);
}

/** Collects a statement's values, and gives each its placeholder. */
function parameters(): [values: unknown[], add: (value: unknown) => string] {
  const values: unknown[] = [];
  return [values, (value) => `$${values.push(value)}`];
}

/** Makes every other writer of this tenant wait until the transaction ends. */
export async function lockTenant(query: Query): Promise<{ revision: number; doc?: Head }> {
  const [row] = await query<{ revision: number; doc: Head }>('select revision, doc from gateway.tenants for update');
  return row ?? { revision: 0 };
}

/**
 * Reads the wanted rows, and the head too for a state that is still unread. False if the tenant has changed since the
 * state was read, which makes them no use.
 */
export async function load(query: Query, state: TenantState): Promise<boolean> {
  const [values, $] = parameters();
  const wanting = tablesOf(state).filter(([, table]) => table.wanted.size > 0);
  const selects = [
    `select 'tenants' as source, to_jsonb(revision) as doc, null::bytea as sealed from gateway.tenants`,
    ...(state.revision === UNREAD ? [`select 'head', doc, null from gateway.tenants`] : []),
    ...wanting.map(
      ([name, { wanted }]) =>
        `select '${name}', found.doc, null ${lookup(name, 'id', `${$(textArray([...wanted]))}::text[]`)}`,
    ),
  ];
  if (state.payloads.wanted.size > 0) {
    const seqs = `${$([...state.payloads.wanted])}::bigint[]`;
    selects.push(
      `select 'payloads', jsonb_build_object('id', found.seq::text, 'key', found.key), found.sealed ${lookup('payloads', 'seq', seqs)}`,
    );
  }

  const rows = await query<{ source: string; doc: { id: string; key: string } & Head; sealed: Buffer }>(
    selects.join(' union all '),
    values,
  );
  const from = (name: string): typeof rows => rows.filter(({ source }) => source === name);
  const revision = Number(from('tenants')[0]?.doc ?? 0);
  if (state.revision === UNREAD) state.startFrom(revision, from('head')[0]?.doc);
  if (revision !== state.revision) return false;
  for (const [name, table] of wanting) table.fill(from(name).map(({ doc }) => doc));
  state.payloads.fill(from('payloads').map(({ doc, sealed }) => ({ ...doc, sealed })));
  return true;
}

/** One probe of the primary key for each value, however small the table was when the plan was made. */
function lookup(table: string, column: string, array: string): string {
  return `from unnest(${array}) as wanted(key), lateral (select * from gateway.${table} where ${column} = wanted.key limit 1) as found`;
}

/**
 * Writes the changes and their events in one statement. Its one guard is that the revision has not moved: since every
 * commit moves it, all that the steps read is still true. Otherwise it writes nothing and answers false.
 */
export async function commit(query: Query, state: TenantState): Promise<boolean> {
  const [values, $] = parameters();
  const texts = (items: (string | undefined)[]): string => `${$(textArray(items))}::text[]`;
  const guard = `insert into gateway.tenants as stored (revision, doc) values (${$(state.revision + 1)}, ${$(state.head)})
    on conflict (tenant) do update set revision = excluded.revision, doc = excluded.doc
    where stored.revision = excluded.revision - 1 returning revision`;

  const writes: string[] = [];
  if (state.revision === 0) {
    writes.push(`insert into gateway.tenant_names (tenant) select current_setting('sluice.tenant') from guard`);
  }

  for (const [name, table] of tablesOf(state)) {
    const ids = [...table.changed];
    const kept = ids.filter((id) => table.find(id));
    if (kept.length > 0) {
      const docs = kept.map((id) => JSON.stringify(table.get(id)));
      writes.push(`insert into gateway.${name} (id, doc) select id, doc::jsonb from guard, unnest(${texts(kept)}, ${texts(docs)}) as row(id, doc)
        on conflict (tenant, id) do update set doc = excluded.doc`);
    }
    if (kept.length < ids.length) {
      writes.push(
        `delete from gateway.${name} using guard where id = any(${texts(ids.filter((id) => !table.find(id)))})`,
      );
    }
  }

  const payloads = state.payloads.getAll([...state.payloads.changed]);
  if (payloads.length > 0) {
    const columns = [
      texts(payloads.map(({ id }) => id)),
      texts(payloads.map(({ key }) => key)),
      `${$(byteaArray(payloads.map(({ sealed }) => sealed)))}::bytea[]`,
    ];
    writes.push(
      `insert into gateway.payloads (seq, key, sealed) select seq::bigint, key, sealed from guard, unnest(${columns}) as row(seq, key, sealed)`,
    );
  }

  const events: { seq: number; time: string; type: string; runId?: string; subject?: string }[] = state.events;
  if (events.length > 0) {
    const columns = (['time', 'type', 'runId', 'subject'] as const).map((key) =>
      texts(events.map((event) => event[key])),
    );
    writes.push(
      `insert into evidence.events (seq, time, type, run_id, subject, line)
        select ${$(events[0]?.seq)}::bigint + place - 1, time::timestamptz, type, run_id, subject, line
        from guard, unnest(${columns}, ${texts(events.map(canonical))}) with ordinality as row(time, type, run_id, subject, line, place)`,
      `insert into evidence.heads (size) select ${$(state.head.size)}::bigint from guard on conflict (tenant) do update set size = excluded.size`,
    );
  }

  const steps = writes.map((write, index) => `, write_${index} as (${write})`).join('');
  return (await query(`with guard as (${guard})${steps} select revision from guard`, values)).length === 1;
}
