import type { TSchema } from 'typebox';
import { Covenant, Limit, Rule } from '#contracts/covenant';
import { restrictionErrors } from '#contracts/covenant-checks';
import { withPresetRules } from '#contracts/presets';
import { type FieldError, type Path, Problem } from '#contracts/problems';
import { parse } from '#contracts/validate';
import type { Parts } from '../parts.ts';
import { amendCovenant, REPORTED_ERRORS } from '../tenants/amend.ts';
import { catalogOf } from '../tenants/catalog.ts';
import { connectorNamesOf } from '../tenants/configuration.ts';
import { changeOf, covenantAt, latestChanges, presetRulesIn } from '../tenants/covenant-history.ts';
import { likelyMisspellings } from '../tenants/misspellings.ts';
import type { Handlers } from './handler.ts';
import { DEFAULT_PAGE_ITEMS, pageOf } from './paging.ts';

function misfitOf(schema: TSchema, value: unknown, root: Path): FieldError[] {
  try {
    parse(schema, value);
    return [];
  } catch (error) {
    if (!(error instanceof Problem && error.extensions.errors)) throw error;
    return error.extensions.errors.map(({ path, message }) => ({ path: [...root, ...path], message }));
  }
}

/** A schema stops at its first fault. Someone who is editing is better served by the first of each rule and limit. */
function errorsIn(covenant: unknown): FieldError[] {
  const first = misfitOf(Covenant, covenant, ['covenant']);
  if (first.length === 0) return restrictionErrors(covenant as Covenant, ['covenant']);
  const errors: FieldError[] = [];
  for (const [key, schema] of Object.entries({ rules: Rule, limits: Limit })) {
    const entries: unknown = Object(covenant)[key];
    for (const [index, entry] of Array.isArray(entries) ? entries.entries() : []) {
      if (errors.length < REPORTED_ERRORS) errors.push(...misfitOf(schema, entry, ['covenant', key, index]));
    }
  }
  return [...first.filter(({ path }) => path.length < 3), ...errors];
}

export function covenantVersionOperations(parts: Parts) {
  return {
    getCovenant: (caller, { query: { version } }) => covenantAt(parts, caller, version),

    async listCovenantVersions({ tenant }, { query: { limit = DEFAULT_PAGE_ITEMS, cursor } }) {
      const entries = await latestChanges(parts.bus, tenant, limit, cursor ? Number(cursor) : undefined);
      return pageOf(entries, limit, entries.map(changeOf));
    },

    async checkCovenant({ tenant, step }, { body }) {
      const errors = errorsIn(body.covenant).slice(0, REPORTED_ERRORS);
      if (errors.length > 0) return { errors, warnings: [], presetRules: [] };
      const covenant = body.covenant as Covenant;
      const catalogs = await step((state) =>
        connectorNamesOf(state).map((name) => [name, catalogOf(state, name)] as const),
      );
      const warnings = likelyMisspellings({ tenant, covenant }, new Map(catalogs));
      return { errors, warnings, presetRules: presetRulesIn(withPresetRules(covenant)) };
    },

    saveCovenant: (caller, { body: { covenant, replaces } }) =>
      caller.step((state) => {
        const { covenantVersion } = state.head;
        if (covenantVersion !== replaces) {
          const detail = `The covenant is at version ${covenantVersion}, not ${replaces}. Nothing was saved: read it again.`;
          throw new Problem('conflict', detail, { covenantVersion });
        }
        amendCovenant(state, caller.subject, covenant);
        return { version: state.head.covenantVersion };
      }),
  } satisfies Partial<Handlers>;
}
