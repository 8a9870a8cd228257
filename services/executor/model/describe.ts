// Checks a file's `models`, and makes two tools of them.
import {
  type FilledModel,
  type Model,
  type ModelConnector,
  type Models,
  modelLimits,
  withModelDefaults,
} from '#contracts/connectors/model';
import type { Reach } from '#contracts/dispatch';
import { type JsonObject, valueAt } from '#contracts/json';
import { limits } from '#contracts/limits';
import type { Mask } from '#contracts/masking';
import { EmbedArgs, GenerateArgs } from '#contracts/models';
import type { FieldError } from '#contracts/problems';
import { durationMs } from '#contracts/shapes';
import type { Tariff } from '#contracts/tariffs';
import type { Draft } from '../kind.ts';
import { headerErrors, lowerCased, urlErrors } from '../network/endpoint.ts';
import { referenceErrors } from '../secrets/references.ts';
import { withDefaults } from '../settings.ts';
import { protocols } from './protocols.ts';

export type Endpoint = Pick<FilledModel, 'protocol' | 'baseUrl' | 'model' | 'contextTokens' | 'browses'> &
  Pick<Model, 'options' | 'capField'> & { name: string; headers: Record<string, string>; timeoutMs: number };

export type ModelTarget = { tool: 'generate' | 'embed'; endpoints: Endpoint[] };

export const NOT_CONFIGURED =
  'No model is set up. An admin can add one to the tenant file, and then set its key with `sluice secret set model-key`: ' +
  'models: { main: { protocol: openai, model: NAME, apiKey: "${secret:model-key}" } }. ' +
  'The protocols are openai, anthropic, gemini and ollama.';

const DESCRIPTIONS = {
  generate: 'Asks a language model for text, tool calls or JSON. Give either a prompt or messages.',
  embed: 'Turns texts into vectors.',
};

export function errorsIn(models: Models, reach: Reach): FieldError[] {
  return Object.entries(models).flatMap(([name, model]) =>
    [...settingErrors(model, reach), ...fallbackErrors(name, models)].map(({ path, message }) => ({
      path: ['models', name, ...path],
      message,
    })),
  );
}

function settingErrors(model: Model, reach: Reach): FieldError[] {
  const { protocol, baseUrl, headers, options = {}, maxOutputTokens, contextTokens } = withModelDefaults(model);
  const errors = [
    ...referenceErrors({ ...model, apiKey: undefined, headers: undefined }, ['apiKey', 'headers']),
    ...urlErrors('baseUrl', baseUrl, reach),
    ...headerErrors(headers, /^content-type$/i),
  ];
  const fault = (message: string, ...path: string[]): unknown => errors.push({ path, message });
  const ending = protocols[protocol].addedToUrl.exec(baseUrl)?.[0];
  if (ending) fault(`must stop before ${ending}, which Sluice adds itself`, 'baseUrl');
  for (const field of protocols[protocol].ownFields) {
    if (isTouched(options, field)) fault('is a field that Sluice sets itself', 'options', ...field.split('.'));
  }
  if (model.capField && protocol !== 'openai') fault('is only for the protocol openai', 'capField');
  if (maxOutputTokens >= contextTokens) fault(`must be less than contextTokens, ${contextTokens}`, 'maxOutputTokens');
  return errors;
}

/** Replacing the object that holds a field takes the field too. */
function isTouched(options: JsonObject, field: string): boolean {
  const holder = options[field.split('.')[0] as string];
  return valueAt(options, field) !== undefined || (holder !== undefined && holder?.constructor !== Object);
}

function fallbackErrors(name: string, models: Models): FieldError[] {
  return (models[name]?.fallback ?? []).flatMap((other, index, all) => {
    const error = (message: string): FieldError[] => [{ path: ['fallback', index], message }];
    if (other === name) return error('must not be the model itself');
    if (all.indexOf(other) < index) return error('is given twice');
    return Object.hasOwn(models, other) ? [] : error(`must be one of the models: ${Object.keys(models).join(', ')}`);
  });
}

export async function patternErrors(masks: Mask[]): Promise<FieldError[]> {
  const patterns = masks.flatMap((mask) => Object.entries(mask.patterns ?? {}));
  if (patterns.length === 0) return [];
  const { RE2JS } = await import('re2js');
  return patterns.flatMap(([name, pattern]) => {
    const error = (message: string): FieldError[] => [{ path: ['mask', 'patterns', name], message }];
    try {
      return RE2JS.matches(pattern, '') ? error('must not match empty text') : [];
    } catch (cause) {
      return error(`must be in RE2's syntax, which has no look-around or back-references: ${(cause as Error).message}`);
    }
  });
}

export function toolsOf({ models, masks }: ModelConnector): Draft<ModelTarget>[] {
  const filled = Object.entries(models).map(([name, model]) => ({ name, ...withModelDefaults(model) }));
  const endpoints = filled.map(endpointOf);
  const timeoutMs = Math.max(limits.defaultToolTimeoutMs, ...endpoints.map((endpoint) => endpoint.timeoutMs));
  const isSetUp = endpoints.length > 0;

  return (['generate', 'embed'] as const).map((tool) => ({
    name: tool,
    input: isSetUp ? inputOf(tool === 'embed' ? EmbedArgs : GenerateArgs, Object.keys(models)) : undefined,
    settings: {
      ...withDefaults({ access: 'read', description: isSetUp ? DESCRIPTIONS[tool] : NOT_CONFIGURED }),
      timeoutMs,
    },
    tariffs: filled.map((model) => tariffFor(tool, model)),
    masks: masks.length > 0 ? masks : undefined,
    untraced: true,
    target: { tool, endpoints },
  }));
}

function endpointOf(filled: FilledModel & { name: string }): Endpoint {
  const { name, protocol, model, contextTokens, browses, options, capField, apiKey, timeout } = filled;
  return {
    name,
    protocol,
    baseUrl: filled.baseUrl,
    model,
    contextTokens,
    browses,
    options,
    capField,
    headers: { ...(apiKey && protocols[protocol].keyHeader(apiKey)), ...lowerCased(filled.headers) },
    timeoutMs: timeout ? Math.min(durationMs(timeout), limits.maxToolTimeoutMs) : modelLimits.defaultTimeoutMs,
  };
}

/** A price that leaves output out is an embedder's. It is no price for text. */
function tariffFor(tool: ModelTarget['tool'], model: FilledModel & { name: string }): Tariff {
  const { name, local, price, maxOutputTokens, imageTokens } = model;
  if (tool === 'embed') return { name, local, price, maxOutputTokens: 0, imageTokens };
  return { name, local, price: price?.output === undefined ? undefined : price, maxOutputTokens, imageTokens };
}

/** Standard JSON Schema has no `discriminator`. With `if`, an error still speaks only of the branch that was meant. */
function inputOf(shape: object, names: string[]): JsonObject {
  const schema = JSON.parse(JSON.stringify(shape), (_key, value) => {
    if (!value?.discriminator) return value;
    const tags = (value.oneOf as JsonObject[]).map((branch) => valueAt(branch, 'properties.type.const'));
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    const allOf = tags.map((tag, at) => ({ if: { properties: { type: { const: tag } } }, then: value.oneOf[at] }));
    return { type: 'object', required: ['type'], properties: { type: { enum: tags } }, allOf };
  });
  const required = [...(names.length > 1 ? ['model'] : []), ...(schema.required ?? [])];
  return { ...schema, required: [...new Set(required)], properties: { ...schema.properties, model: { enum: names } } };
}
