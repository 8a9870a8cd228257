// The built-in connectors `memory` and `knowledge`. Their tools are fixed, so no service is asked to describe them.
import { withModelDefaults } from '#contracts/connectors/model';
import { digestOf } from '#contracts/json';
import { memoryTools } from '#contracts/memory-tools';
import type { FieldError } from '#contracts/problems';
import type { TenantFile } from '#contracts/tenant-file';
import type { TenantState } from '../state/tenant-state.ts';
import type { Described } from '../tenants/apply.ts';
import { configurationOf, memoryConnectors, modelsOf } from '../tenants/configuration.ts';

/** The provider that embeds a tenant's memories. */
export type Embedder = {
  model: string;
  /** Changes whenever the vectors would. */
  name: string;
  local: boolean;
  /** Whether it may be sent what a private run wrote or asked. */
  withPrivate: boolean;
};

/** `models` must be those in force, which a template may have set. */
function embedderOf({ memory = {}, models = {} }: TenantFile): Embedder | undefined {
  const { embedder: model, embedPrivate = false } = memory;
  const settings = model !== undefined && Object.hasOwn(models, model) ? models[model] : undefined;
  if (!model || !settings) return undefined;
  const { protocol, baseUrl, options = {}, local } = withModelDefaults(settings);
  const name = digestOf([protocol, baseUrl, settings.model, options]).slice(0, 32);
  return { model, name, local, withPrivate: local || embedPrivate };
}

export function embedderIn(state: TenantState): Embedder | undefined {
  const configuration = configurationOf(state);
  return embedderOf({ ...configuration.file, models: modelsOf(configuration) });
}

export function memoryErrors(file: TenantFile): FieldError[] {
  const { embedder, embedPrivate } = file.memory ?? {};
  const fault = (key: string, message: string): FieldError[] => [{ path: ['memory', key], message }];
  if (embedder === undefined) return embedPrivate ? fault('embedPrivate', 'means nothing without an embedder') : [];
  if (!embedderOf(file)) return fault('embedder', 'must name one of the models');
  const embeds = file.models?.[embedder]?.protocol !== 'anthropic';
  return embeds ? [] : fault('embedder', 'names a model whose protocol, anthropic, has no embeddings');
}

/** The embedder is part of each tool's destination, so an approval given under one does not cover another. */
export function memoryCatalogs(file: TenantFile): [string, Described][] {
  const embedder = embedderOf(file);
  return memoryConnectors.map((connector) => {
    const tools = memoryTools
      .filter(({ name }) => name.startsWith(`${connector}.`))
      .map(({ route, ...tool }) => ({
        ...tool,
        route: { ...route, target: { ...route.target, ...(embedder && { embedder }) } },
      }));
    const catalog = { tools, warnings: [], ready: true };
    return [connector, { catalog, digest: digestOf(catalog) }];
  });
}
