// Tools' names as every model provider accepts them: within [A-Za-z0-9_-]{1,64}. Each depends only on the real name,
// so none changes when other tools come and go.

const MAX_LENGTH = 64;
const HASH_LENGTH = 16;
const PLAIN_NAME = /^[A-Za-z0-9-]+\.[A-Za-z0-9_-]+$/;
const HASHED_ALIAS = new RegExp(`^[A-Za-z0-9-]+-[0-9a-f]{${HASH_LENGTH}}$`);

/**
 * `shop.refund` is `shop_refund`. Any other name ends in its hash and has no `_`, so the two forms never meet.
 * The caller brings `sha256`, since a browser's is not Node's.
 */
export function toolAlias(name: string, sha256: (text: string) => string): string {
  if (name.length <= MAX_LENGTH && PLAIN_NAME.test(name)) return name.replace('.', '_');
  const readable = name.replace(/[^A-Za-z0-9]+/g, '-').slice(0, MAX_LENGTH - HASH_LENGTH - 1);
  return `${readable}-${sha256(name).slice(0, HASH_LENGTH)}`;
}

/** The real name that a real name or an alias stands for, unless only a listing can tell. */
export function nameIn(alias: string): string | undefined {
  if (alias.includes('.')) return alias;
  return HASHED_ALIAS.test(alias) ? undefined : alias.replace('_', '.');
}
