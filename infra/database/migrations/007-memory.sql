do $$
begin
  create extension if not exists vector;
exception when insufficient_privilege or feature_not_supported or undefined_file then
  raise exception 'Sluice needs pgvector. Install it on the server, and run "create extension vector" in this database as a superuser.';
end $$;

-- `embedder` is the provider that the gateway last named. While there is one, the local model leaves the tenant alone.
create table memory.tenants (
  tenant text primary key,
  wrapped_key text not null,
  embedder text
);
call sluice.isolate('memory.tenants');

-- A shelf holds one owner's memories. Whatever changes it takes this row's lock and moves `revision`.
create table memory.shelves (
  tenant text not null references memory.tenants,
  id uuid primary key,
  revision bigint not null default 0,
  last_seq bigint not null default 0,
  size bigint not null default 0,
  term_bytes bigint not null default 0
);
create index on memory.shelves (tenant);
call sluice.isolate('memory.shelves');
call sluice.allow_sweep('memory.shelves');

-- The owner of the tenant's knowledge is ''. `wrapped_key` is the shelf's data key, under the tenant's key.
create table memory.owners (
  tenant text,
  owner text collate "C",
  shelf uuid not null unique references memory.shelves on delete cascade,
  wrapped_key text not null,
  primary key (tenant, owner)
);
call sluice.isolate('memory.owners');

-- `sealed` is the envelope. `terms`, `thread`, `name`, `subject` and `speaker` are keyed hashes. Times are milliseconds.
-- `space` names the embedder of the row's vector, or is 0. `changed` is the revision at which the row was last updated.
create table memory.memories (
  tenant text not null,
  shelf uuid,
  seq bigint,
  id text collate "C" not null,
  at bigint not null,
  recorded_at bigint not null,
  expires_at bigint,
  superseded_at bigint,
  untrusted boolean not null,
  private boolean not null,
  confidence real not null,
  thread bigint,
  name bigint,
  subject bigint,
  speaker bigint,
  traits smallint not null,
  space bigint not null default 0,
  changed bigint,
  sketch bytea,
  terms bytea not null,
  sealed bytea not null,
  primary key (shelf, seq),
  unique (id, shelf)
);
create index on memory.memories (shelf, changed, seq) where changed is not null;
create index on memory.memories (name) where name is not null;
create index on memory.memories (subject) where subject is not null;
-- The condition is always true. It keeps this index, which matches all of a tenant's rows, out of other statements' plans.
create index on memory.memories (tenant, private, space) where space >= 0;
call sluice.isolate('memory.memories');

-- Vectors of unit length, when Qdrant does not hold them.
create table memory.vectors (
  tenant text not null,
  shelf uuid,
  seq bigint,
  space bigint not null,
  embedding halfvec storage main not null,
  primary key (shelf, seq),
  foreign key (shelf, seq) references memory.memories on delete cascade
);
call sluice.isolate('memory.vectors');

-- What has been removed, for as long as a replica's cache or the vector store may not know.
create table memory.removals (
  tenant text not null,
  shelf uuid references memory.shelves on delete cascade,
  revision bigint,
  seqs bigint[] not null,
  purged boolean not null default false,
  due_at bigint not null default 0,
  primary key (shelf, revision)
);
create index on memory.removals (due_at);
call sluice.isolate('memory.removals');
call sluice.allow_sweep('memory.removals');

grant select, insert, update, delete
  on memory.tenants, memory.shelves, memory.owners, memory.memories, memory.vectors, memory.removals to sluice_memory;
call sluice.allow_backup();
