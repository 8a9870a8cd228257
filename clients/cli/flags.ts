// Checks on what a person typed.
import type { TSchema } from 'typebox';

export function inCapitals(text: string): string {
  return text.toUpperCase();
}

/** `form` is a shape made with `Form`. */
export function checkForm(what: string, form: TSchema, value: string): string {
  const { pattern, description } = form as { pattern: string; description: string };
  if (!new RegExp(pattern).test(value)) throw new Error(`${what} must be ${description}.`);
  return value;
}

/** People paste the MCP endpoint where the gateway's address is asked for, and it may name the connector. */
export function withoutEndpoint<Options extends { url?: string; connector?: string }>(options: Options): Options {
  const [, url, named] = /^(\w+:\/\/.+?)(?:\/mcp(?:\/([\w-]+))?)?\/*$/.exec(options.url ?? '') ?? [];
  const { connector = named } = options;
  if (named && named !== connector) throw new Error(`--url names the connector ${named}, and --connector another.`);
  return url ? { ...options, url, connector } : options;
}

/** A URL with no place for a credential in it. The error does not repeat what might be one. */
export function checkPlainUrl(what: string, value: string): string {
  const url = URL.parse(value);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${what} must be an http or https URL.`);
  if (url.href !== url.origin + url.pathname) {
    throw new Error(`${what} must have no user name, password, query or fragment.`);
  }
  return url.href;
}
