-- Token-signing keys, wrapped by the identity service's master key. The newest signs, and all of them verify.
create table identity.signing_keys (generation integer primary key, public_jwk jsonb not null, wrapped text not null);

grant select, insert on identity.signing_keys to sluice_identity;
