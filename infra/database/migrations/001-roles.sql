-- A role and a schema for each service that keeps state. Roles belong to the server, so they may already exist.
do $$
declare
  service text;
begin
  foreach service in array array['gateway', 'evidence', 'executor', 'identity', 'memory'] loop
    if not exists (select from pg_roles where rolname = 'sluice_' || service) then
      begin
        execute format('create role %I nologin', 'sluice_' || service);
      exception when duplicate_object or unique_violation then null;
      end;
    end if;
    if not pg_has_role('sluice_' || service, 'set') then
      execute format('grant %I to current_user', 'sluice_' || service);
    end if;
    execute format('create schema %I', service);
    execute format('grant usage on schema sluice, %I to %I', service, 'sluice_' || service);
    -- Each service checks that the database is of its own release.
    execute format('grant select on sluice.migrations to %I', 'sluice_' || service);
  end loop;
end $$;

-- The gateway's commits and the evidence service's folds serve several tenants with one statement. Each has a second
-- role for that, which the service can take and does not otherwise have.
do $$
declare
  service text;
begin
  foreach service in array array['sluice_gateway', 'sluice_evidence'] loop
    if not exists (select from pg_roles where rolname = service || '_batch') then
      begin
        execute format('create role %I nologin', service || '_batch');
      exception when duplicate_object or unique_violation then null;
      end;
    end if;
    if not pg_has_role(service, service || '_batch', 'set') then
      begin
        execute format('grant %I to %I with inherit false', service || '_batch', service);
      exception when unique_violation then null;
      end;
    end if;
  end loop;
end $$;
grant usage on schema gateway, evidence to sluice_gateway_batch;
grant usage on schema evidence to sluice_evidence_batch;

-- Makes a table a tenant table: each row belongs to the transaction's tenant, and no other transaction sees it.
create procedure sluice.isolate(target regclass) language plpgsql as $$
begin
  execute format($sql$alter table %s alter tenant set default current_setting('sluice.tenant')$sql$, target);
  execute format('alter table %s enable row level security, force row level security', target);
  execute format($sql$create policy own_tenant on %s using (tenant = current_setting('sluice.tenant', true))$sql$, target);
end $$;

-- Lets a service find which tenants have work waiting. Only for tables that hold nothing but ids, counts and times.
create procedure sluice.allow_sweep(target regclass) language plpgsql as $$
begin
  execute format($sql$create policy sweep on %s for select using (current_setting('sluice.tenant', true) = '*')$sql$, target);
end $$;

-- Lets a service's batch role at a table, but only at the rows of the tenants that its transaction names.
create procedure sluice.allow_batch(target regclass, service text, privileges text) language plpgsql as $$
begin
  execute format('grant %s on %s to %I', privileges, target, 'sluice_' || service || '_batch');
  execute format(
    $sql$create policy %I on %s to %I using ((select current_setting('sluice.tenants')::jsonb) ? tenant)$sql$,
    service || '_batch', target, 'sluice_' || service || '_batch'
  );
end $$;
