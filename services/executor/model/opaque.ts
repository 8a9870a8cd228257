// What a provider attaches to its words and demands back. It returns only to the model that made it.
import type { SharedV3ProviderMetadata, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { type JsonObject, sha256 } from '#contracts/json';
import type { Part } from '#contracts/models';
import type { Endpoint } from './describe.ts';

export type Opaque = {
  issuer: string;
  /** Anthropic's. */
  signature?: string;
  redactedData?: string;
  /** Gemini's, by either of its APIs. */
  thoughtSignature?: string;
  /** An OpenAI-compatible provider's. */
  field?: 'reasoning';
  details?: JsonObject[];
};

const KEPT = ['signature', 'redactedData', 'thoughtSignature', 'field', 'details'];

export function issuerOf({ protocol, baseUrl, model }: Endpoint): string {
  return sha256(`${protocol} ${baseUrl} ${model}`).slice(0, 16);
}

export function opaqueIn(metadata: SharedV3ProviderMetadata = {}): JsonObject | undefined {
  const kept = Object.values(metadata).flatMap((data) => Object.entries(data).filter(([key]) => KEPT.includes(key)));
  return kept.length > 0 ? (Object.fromEntries(kept) as JsonObject) : undefined;
}

/** Undefined unless the part is this model's own. Callers can write `opaque` too, so only known fields are passed on. */
export function optionsOf(part: Part, issuer: string): SharedV3ProviderOptions | undefined {
  const opaque: JsonObject | undefined = 'opaque' in part ? part.opaque : undefined;
  if (opaque?.issuer !== issuer) return undefined;
  const text = (key: string): string | undefined => (typeof opaque[key] === 'string' ? opaque[key] : undefined);
  const field = opaque.field === 'reasoning' ? opaque.field : undefined;
  const details = Array.isArray(opaque.details) ? opaque.details : undefined;
  return {
    anthropic: { signature: text('signature'), redactedData: text('redactedData') },
    google: { thoughtSignature: text('thoughtSignature') },
    ...((field || details) && { openaiCompatible: { opaque: { field, details } } }),
  };
}
