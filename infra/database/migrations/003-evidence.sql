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
-- An ordinary effect's two events stay out of this one, and so do not pay for it.
create index on evidence.events (type, tenant, seq) where type not in ('effect.admitted', 'effect.settled');
call sluice.isolate('evidence.events');

-- How many events each ledger has, so that one query finds those with events to fold.
create table evidence.heads (tenant text primary key, size bigint not null) with (fillfactor = 30);
call sluice.isolate('evidence.heads');
call sluice.allow_sweep('evidence.heads');

-- How many of them are in the tree. It is a table of its own so that the sweep sees nothing but counts.
create table evidence.folded (tenant text primary key, size bigint not null) with (fillfactor = 30);
call sluice.isolate('evidence.folded');
call sluice.allow_sweep('evidence.folded');

-- The signed note for that tree, its verifier key, and the roots of the tree's perfect subtrees, from which the next
-- fold carries on.
create table evidence.checkpoints (tenant text primary key, peaks text[] not null, note text not null, key text not null)
  with (fillfactor = 30);
call sluice.isolate('evidence.checkpoints');

-- Up to 256 neighbouring hashes at height 8 * level. A tile only grows. Hashes do not compress, so none is tried.
create table evidence.tiles (
  tenant text,
  level smallint,
  index bigint,
  hashes bytea not null,
  primary key (tenant, level, index)
);
alter table evidence.tiles alter hashes set storage external;
call sluice.isolate('evidence.tiles');

-- A ledger's Ed25519 seeds, wrapped by the evidence service's master key, each under its verifier key: the one in
-- force, the one before it, and any that were made to replace it. A ledger's first key replaces none.
create table evidence.signing_keys (tenant text, key text, replaces text, wrapped text not null, primary key (tenant, key));
create unique index on evidence.signing_keys (tenant) where replaces is null;
call sluice.isolate('evidence.signing_keys');

-- How many events are in the postings and tallies below: always whole blocks. `unfinished` has the id and starting time
-- of each wait that had not ended by then. A deleted tenant's tallies are `erased`, and no more are made.
create table evidence.indexed (
  tenant text primary key,
  size bigint not null,
  unfinished text not null,
  erased boolean not null default false
) with (fillfactor = 30);
call sluice.isolate('evidence.indexed');
call sluice.allow_sweep('evidence.indexed');

-- Which events of a block can be found by a term, such as a tool or a person. The term is hashed. A row never changes.
create table evidence.postings (tenant text, term bytea, block integer, places bytea not null, primary key (tenant, term, block));
call sluice.isolate('evidence.postings');

-- What happened in each hour and each day, as JSON.
create table evidence.tallies (tenant text, grain text, start_ms bigint, tally text not null, primary key (tenant, grain, start_ms));
call sluice.isolate('evidence.tallies');

grant usage on schema evidence to sluice_gateway;
grant insert on evidence.events to sluice_gateway;
grant select, insert, update on evidence.heads to sluice_gateway;
grant select on evidence.events, evidence.heads to sluice_evidence;
grant select, insert, update on evidence.folded, evidence.checkpoints, evidence.tiles to sluice_evidence;
grant select, insert, delete on evidence.signing_keys to sluice_evidence;
grant select, insert, update on evidence.indexed to sluice_evidence;
grant select, insert on evidence.postings to sluice_evidence;
grant select, insert, update, delete on evidence.tallies to sluice_evidence;

call sluice.allow_batch('evidence.events', 'gateway', 'insert');
call sluice.allow_batch('evidence.heads', 'gateway', 'select, insert, update');
call sluice.allow_batch('evidence.events', 'evidence', 'select');
call sluice.allow_batch('evidence.heads', 'evidence', 'select');
call sluice.allow_batch('evidence.folded', 'evidence', 'select, insert, update');
call sluice.allow_batch('evidence.checkpoints', 'evidence', 'select, insert, update');
call sluice.allow_batch('evidence.tiles', 'evidence', 'select, insert, update');
call sluice.allow_batch('evidence.signing_keys', 'evidence', 'select (tenant, key), delete');
