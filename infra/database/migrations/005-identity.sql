-- Token-signing keys, wrapped by the identity service's master key. All of them verify, and the newest that is due signs.
create table identity.signing_keys (
  generation integer primary key,
  public_jwk jsonb not null,
  wrapped text not null,
  signs_from bigint not null default 0
);

-- One row: the secret that signs the provider's cookies and seals its artifacts.
create table identity.provider_key (only_row boolean primary key default true check (only_row), wrapped text not null);

-- In the next three tables the tenant '*' is the platform: the operator, and credentials that serve several tenants.
create table identity.people (
  tenant text not null,
  subject text not null,
  username text not null,
  roles text[] not null,
  visit jsonb,
  -- Null until an invitation is accepted.
  password_hash text,
  primary key (tenant, subject),
  constraint one_username unique (tenant, username)
);

create table identity.invitations (
  tenant text not null,
  secret_hash text not null,
  subject text not null,
  inviter text,
  expires_at bigint not null,
  primary key (tenant, secret_hash),
  foreign key (tenant, subject) references identity.people on delete cascade
);
create index on identity.invitations (tenant, subject);

create table identity.clients (
  tenant text not null,
  id text not null,
  name text not null,
  kind text not null,
  redirect_uris text[] not null,
  roles text[] not null,
  serves text[] not null,
  secret_hash text,
  primary key (tenant, id)
);

call sluice.isolate('identity.people');
call sluice.isolate('identity.invitations');
call sluice.isolate('identity.clients');

-- Sign-ins under way, codes and refresh tokens. Each is found by the hash of a secret, before any tenant is known.
create table identity.artifacts (
  model text not null,
  id_hash text not null,
  sealed bytea not null,
  user_code_hash text,
  grant_id text,
  account text,
  client text,
  consumed boolean not null default false,
  expires_at bigint not null,
  primary key (model, id_hash)
);
create index on identity.artifacts (user_code_hash) where user_code_hash is not null;
create index on identity.artifacts (grant_id) where grant_id is not null;
create index on identity.artifacts (account) where account is not null;
create index on identity.artifacts (expires_at);

-- Attempts in the current window. A bucket is a keyed hash, since people type passwords into the wrong field.
create table identity.attempts (bucket text primary key, count integer not null, expires_at bigint not null);

grant select, insert, update, delete on all tables in schema identity to sluice_identity;
