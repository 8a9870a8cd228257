// A rule that names a tool or an argument that does not exist never fires, and a deny that never fires allows too much.
// These are warnings rather than errors, since an upstream may list the tool later.
import { type Covenant, fitsPattern } from '#contracts/covenant';
import type { Tool } from '#contracts/dispatch';
import { valueAt } from '#contracts/json';
import type { FieldError, Path } from '#contracts/problems';
import type { TenantFile } from '#contracts/tenant-file';
import { type Catalog, connectorOf } from './catalog.ts';

const WARNINGS = 20;
/** Bounds the comparisons of patterns with tools. */
const COMPARISONS = 500_000;

function mayHave({ input }: Tool, fact: string): boolean {
  return (
    input.additionalProperties !== false ||
    'patternProperties' in input ||
    valueAt(input, `properties.${fact.split('.')[1]}`) !== undefined
  );
}

export function likelyMisspellings(
  { covenant = {}, agents = {} }: TenantFile,
  catalogs: Map<string, Catalog | undefined>,
): FieldError[] {
  const all = [...catalogs.values()].flatMap((catalog) => [...(catalog?.tools.values() ?? [])]);
  const warnings: FieldError[] = [];
  let comparisons = 0;

  /** Undefined when it cannot be told. */
  function toolsNamed(pattern: string): Tool[] | undefined {
    const catalog = catalogs.get(connectorOf(pattern));
    if (catalog && !catalog.ready) return undefined;
    if (!pattern.includes('*')) return [catalog?.tools.get(pattern) ?? []].flat();
    comparisons += all.length;
    return comparisons > COMPARISONS ? undefined : all.filter(({ name }) => fitsPattern(pattern, name));
  }

  function check(path: Path, patterns: string | string[] | undefined, facts: (string | undefined)[]): void {
    const named = [patterns ?? []].flat().map((pattern) => ({ pattern, tools: toolsNamed(pattern) }));
    for (const { pattern, tools } of named) {
      if (tools?.length === 0 && pattern !== '*') {
        warnings.push({ path, message: `names ${pattern}, which is none of the tenant's tools` });
      }
    }
    if (named.some(({ tools }) => !tools) || named.every(({ tools }) => tools?.length === 0)) return;
    for (const fact of facts) {
      if (
        !fact ||
        !/^(args|addresses)\./.test(fact) ||
        named.some(({ tools }) => tools?.some((tool) => mayHave(tool, fact)))
      )
        continue;
      warnings.push({ path, message: `reads ${fact}, which its tools do not take` });
    }
  }

  function checkRestrictions(path: Path, { rules = [], limits = [] }: Covenant): void {
    for (const [index, { allow, ask, deny, except, when }] of rules.entries()) {
      check([...path, 'rules', index], allow ?? ask ?? deny, Object.keys(when ?? {}));
      check([...path, 'rules', index, 'except'], except, []);
    }
    for (const [index, { tool, sum, per }] of limits.entries()) check([...path, 'limits', index], tool, [sum, per]);
  }

  checkRestrictions(['covenant'], covenant);
  for (const [name, agent] of Object.entries(agents)) {
    check(['agents', name, 'tools'], agent.tools, []);
    for (const [hook, tools] of Object.entries(agent.stop ?? {})) check(['agents', name, 'stop', hook], tools, []);
    checkRestrictions(['agents', name], agent);
  }
  return warnings.slice(0, WARNINGS);
}
