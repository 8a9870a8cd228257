-- Each service's keyring: the only thing that its master key wraps. `master_key` says which key that is.
do $$
declare
  service text;
begin
  foreach service in array array['gateway', 'evidence', 'executor', 'identity', 'memory'] loop
    execute format($sql$create table %I.keyring (
      singleton boolean primary key default true check (singleton),
      generation integer not null,
      master_key text not null,
      wrapped text not null,
      wrapped_at timestamptz not null default now()
    )$sql$, service);
    execute format('grant select, insert, update on %I.keyring to %I', service, 'sluice_' || service);
  end loop;
end $$;

-- Which master keys this database needs. It holds nothing secret.
create view sluice.master_keys as
  select 'gateway' as service, generation, master_key, wrapped_at from gateway.keyring
  union all select 'evidence', generation, master_key, wrapped_at from evidence.keyring
  union all select 'executor', generation, master_key, wrapped_at from executor.keyring
  union all select 'identity', generation, master_key, wrapped_at from identity.keyring
  union all select 'memory', generation, master_key, wrapped_at from memory.keyring;
grant select on sluice.master_keys to sluice_gateway, sluice_evidence, sluice_executor, sluice_identity, sluice_memory;

-- Forced row-level security binds the tables' owner too. This lets the owner, and no service, back up and restore every
-- tenant's rows, in a transaction that says so. A migration that isolates a new table must call it again.
create procedure sluice.allow_backup() language plpgsql as $$
declare
  target regclass;
begin
  for target in
    select oid from pg_class
    where relforcerowsecurity and to_regrole('sluice_' || relnamespace::regnamespace) is not null
      and not exists (select from pg_policy where polrelid = pg_class.oid and polname = 'backup')
  loop
    execute format($sql$create policy backup on %s to current_user using (current_setting('sluice.backup', true) = 'on')$sql$, target);
  end loop;
end $$;
call sluice.allow_backup();
