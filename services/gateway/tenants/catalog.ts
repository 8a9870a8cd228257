// A connector's tools, as the executor described them. Each catalogue is the payload of a `connector.described` event.
import type { Description, Tool } from '#contracts/dispatch';
import { canonical, digestOf, type JsonObject } from '#contracts/json';
import { newPayload } from '../state/payload.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { type ArgumentCheck, compileToolSchema } from './tool-schema.ts';

const QUICK_CHECK_MS = 50;

/** `ready` is false until a connector whose tools live upstream has listed them. */
export type StoredCatalog = Omit<Description, 'errors'> & { ready: boolean };

export interface CatalogTool extends Tool {
  hash: string;
  /** Times out at once if it has ever been slow, so that a bad pattern stalls the gateway one time only. */
  check(args: JsonObject): ReturnType<ArgumentCheck>;
}

export interface Catalog {
  seq: number;
  digest: string;
  ready: boolean;
  warnings: string[];
  tools: Map<string, CatalogTool>;
  /** The tool that lists the others. Only a system run can reach it. */
  lister?: CatalogTool;
}

function prepare(tool: Tool): CatalogTool {
  let check: ArgumentCheck | undefined;
  return {
    ...tool,
    hash: digestOf(tool),
    check(args) {
      check ??= compileToolSchema(tool.input, false);
      const result = check(args, QUICK_CHECK_MS);
      if (result === 'timed out') check = () => 'timed out';
      return result;
    },
  };
}

export function connectorOf(tool: string): string {
  return tool.split('.', 1)[0] as string;
}

export function catalogOf(state: TenantState, connector: string): Catalog | undefined {
  const seq = state.tables.connectors.find(connector)?.catalogSeq;
  if (seq === undefined) return undefined;
  return state.document(seq, ({ text }): Catalog => {
    const stored: StoredCatalog = JSON.parse(text);
    const { ready, warnings, tools, needs } = stored;
    return {
      seq,
      digest: digestOf(stored),
      ready,
      warnings,
      tools: new Map(tools.map((tool) => [tool.name, prepare(tool)])),
      lister: needs && prepare(needs),
    };
  });
}

export function findTool(state: TenantState, name: string): CatalogTool | undefined {
  return catalogOf(state, connectorOf(name))?.tools.get(name);
}

/** `digest` is of the connector as written, so that a listing is never attached to a connector that has since changed. */
export function storeCatalog(state: TenantState, connector: string, digest: string, catalog: StoredCatalog): void {
  const payload = newPayload(canonical(catalog));
  const catalogSeq = state.record(
    { type: 'connector.described', connector, tools: catalog.tools.length, payloadHash: payload.hash },
    payload,
  );
  state.tables.connectors.put({ id: connector, digest, catalogSeq });
}
