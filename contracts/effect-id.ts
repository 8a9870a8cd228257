import { sha256 } from './json.ts';

/** An effect's id follows from its key, so one key can only ever name one effect. `holder` is a run's id, or an account. */
export function effectIdIn(tenant: string, holder: string, key: string): string {
  const scope = sha256(`${tenant} ${holder}`);
  // The shared prefix keeps one run's effects together in the index.
  return `eff_${scope.slice(0, 8)}${sha256(scope + key).slice(0, 32)}`;
}
