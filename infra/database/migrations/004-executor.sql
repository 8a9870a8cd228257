-- The one key that secrets are sealed to. Its private half is wrapped by the executor's master key.
create table executor.sealing_key (
  singleton boolean primary key default true check (singleton),
  public_jwk jsonb not null,
  wrapped text not null
);

-- `sealed` is a JWE to that key. `bound_to` is the first destination that the secret was used with.
create table executor.secrets (
  tenant text,
  name text collate "C",
  sealed text not null,
  bound_to text,
  primary key (tenant, name)
);
call sluice.isolate('executor.secrets');

grant select, insert on executor.sealing_key to sluice_executor;
grant select, insert, update, delete on executor.secrets to sluice_executor;
