import { canonical, digestOf } from '#contracts/json';
import type { TenantKey } from '#infra/keys/tenant-key';
import { newPayload } from '../state/payload.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { dayOf, noUsage } from '../state/usage.ts';
import { type StoredCatalog, storeCatalog } from './catalog.ts';
import {
  type Configuration,
  configurationOf,
  connectorNamesOf,
  connectorsOf,
  covenantOf,
  termsOf,
} from './configuration.ts';

export function createTenant(state: TenantState, key: TenantKey): void {
  const versions = { version: 0, covenantVersion: 0, secretsVersion: 0 };
  state.setHead({
    size: 0,
    time: state.now,
    wrappedKey: key.wrapped,
    suspended: false,
    fileSeq: 0,
    covenantSeq: 0,
    today: { id: dayOf(state.now), ...noUsage },
    ...versions,
  });
}

/** Brings in a whole file at once. Only what differs gets a new version, so applying the same file again does nothing. */
export function applyConfiguration(
  state: TenantState,
  actor: string,
  configuration: Configuration,
  catalogs: Map<string, StoredCatalog>,
): void {
  const isFirst = state.head.version === 0;
  // Not canonical: the order of a connector's tool patterns matters.
  const text = JSON.stringify(configuration);
  if (!isFirst && text === JSON.stringify(configurationOf(state))) return;

  const { connectors } = state.tables;
  for (const name of catalogs.keys()) connectors.want(name);
  for (const name of isFirst ? [] : connectorNamesOf(state)) if (!catalogs.has(name)) connectors.delete(name);

  const payload = newPayload(text);
  const version = state.head.version + 1;
  state.updateHead({
    version,
    fileSeq: state.record({ type: 'tenant.applied', actor, version, payloadHash: payload.hash }, payload),
  });

  const covenant = termsOf(configuration);
  if (isFirst || covenantOf(state).digest !== digestOf(covenant)) {
    const terms = newPayload(canonical(covenant));
    const covenantVersion = state.head.covenantVersion + 1;
    state.updateHead({
      covenantVersion,
      covenantSeq: state.record({ type: 'covenant.changed', actor, covenantVersion, payloadHash: terms.hash }, terms),
    });
  }

  for (const { name, connector, reach } of connectorsOf(configuration)) {
    const digest = digestOf([JSON.stringify(connector), reach]);
    if (connectors.find(name)?.digest !== digest) {
      storeCatalog(state, name, digest, catalogs.get(name) as StoredCatalog);
    }
  }
}
