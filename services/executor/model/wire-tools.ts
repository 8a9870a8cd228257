// Tools in a form that every provider accepts. One that a provider refuses would fail the whole request.
import type { JSONSchema7, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { type JsonObject, sha256 } from '#contracts/json';
import type { GenerateArgs } from '#contracts/models';
import { toolAlias } from '#contracts/tool-alias';
import { notSent } from '../fault.ts';

export function wireName(name: string): string {
  if (/^[A-Za-z_][\w-]{0,63}$/.test(name)) return name;
  const alias = toolAlias(name, sha256);
  return /^[A-Za-z_]/.test(alias) ? alias : `_${alias.slice(-63)}`;
}

/** Tools' names, by the names that the provider is given. */
export function namesOf(tools: GenerateArgs['tools'] = []): Map<string, string> {
  const names = new Map<string, string>();
  for (const [at, { name }] of tools.entries()) {
    if (names.has(wireName(name))) throw notSent(`args.tools.${at} has the same name, to a model, as an earlier tool.`);
    names.set(wireName(name), name);
  }
  return names;
}

export function wireTools(tools: GenerateArgs['tools'] = []): LanguageModelV3FunctionTool[] {
  return tools.map(({ name, description, input }) => ({
    type: 'function',
    name: wireName(name),
    description,
    inputSchema: plainObject(input),
  }));
}

/** Providers refuse a choice at the top. The result allows more than the tool does, and the gate checks the real one. */
function plainObject({ anyOf, oneOf, allOf, not: _not, enum: _enum, ...schema }: JsonObject): JSONSchema7 {
  const branches = [anyOf, oneOf, allOf, schema].flat();
  const properties = Object.fromEntries(branches.flatMap((branch) => Object.entries(Object(branch).properties ?? {})));
  return { ...schema, type: 'object', properties } as JSONSchema7;
}
