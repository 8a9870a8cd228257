-- The intake. The gateway inserts here in the same transaction as the change that an event describes. No service may
-- change or remove an event. `line` is the leaf; the other columns repeat parts of it for searches.
create table evidence.events (
  tenant text,
  seq bigint,
  time timestamptz not null,
  type text not null,
  run_id text collate "C",
  subject text collate "C",
  line text not null,
  primary key (tenant, seq)
);
create index on evidence.events (run_id, seq) where run_id is not null;
create index on evidence.events (subject, seq) where subject is not null;
call sluice.isolate('evidence.events');

-- How many events each ledger has, so that one query finds those with events to fold.
create table evidence.heads (tenant text primary key, size bigint not null) with (fillfactor = 30);
call sluice.isolate('evidence.heads');
call sluice.allow_sweep('evidence.heads');

grant usage on schema evidence to sluice_gateway;
grant insert on evidence.events to sluice_gateway;
grant select, insert, update on evidence.heads to sluice_gateway;
grant select on evidence.events, evidence.heads to sluice_evidence;
