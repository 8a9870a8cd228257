// What a call can cost when that depends on its arguments. A tool declares it as data, so the gate needs no branch per kind.
import Big from 'big.js';
import Type, { type Static } from 'typebox';
import type { Cost } from './connectors/tool-settings.ts';
import type { Json, JsonObject } from './json.ts';
import { Count, Name, Strict } from './shapes.ts';

const PerMillion = Type.Number({ minimum: 0, maximum: 1e12 });

export const Price = Strict({
  input: PerMillion,
  output: Type.Optional(PerMillion),
  /** For input that the provider read from its cache, and for input that it wrote there. */
  cachedInput: Type.Optional(PerMillion),
  cacheWrite: Type.Optional(PerMillion),
});
export type Price = Static<typeof Price>;

export const Tariff = Strict({
  name: Name,
  local: Type.Boolean(),
  price: Type.Optional(Price),
  maxOutputTokens: Count,
  imageTokens: Count,
});
export type Tariff = Static<typeof Tariff>;

/** `input` includes `cached` and `cacheWritten`. */
export interface Tokens {
  input: number;
  output: number;
  cached?: number;
  cacheWritten?: number;
}

/** What a provider may add around the input: a chat template, and its own instructions on using tools. */
const FRAMING_TOKENS = 1000;

/** The one that `args.model` names, or else the only one. */
export function chosenFrom<Option extends { name: string }>(options: Option[], args: JsonObject): Option | undefined {
  if (args.model === undefined) return options.length === 1 ? options[0] : undefined;
  return options.find(({ name }) => name === args.model);
}

export function tariffOf({ tariffs }: { tariffs?: Tariff[] }, args: JsonObject): Tariff | undefined {
  return tariffs && chosenFrom(tariffs, args);
}

/** A call may lower its model's cap, and never raise it. */
export function outputCapOf({ maxOutputTokens }: Tariff, args: JsonObject): number {
  return Math.min(maxOutputTokens, Number(args.maxOutputTokens ?? maxOutputTokens));
}

/** It has no `money` if there is no price. */
export function costOf(price: Price | undefined, { input, output, cached = 0, cacheWritten = 0 }: Tokens): Cost {
  const tokens = input + output;
  if (!price) return { tokens };
  const millionths = Big(price.input)
    .times(Math.max(0, input - cached - cacheWritten))
    .plus(Big(price.cachedInput ?? price.input).times(cached))
    .plus(Big(price.cacheWrite ?? price.input).times(cacheWritten))
    .plus(Big(price.output ?? 0).times(output));
  return { tokens, money: millionths.times(1e-6).toNumber() };
}

/** No tokenizer makes more than one token of a byte. `argsText` is `args` as JSON. */
export function worstCaseOf(tariff: Tariff, args: JsonObject, argsText: string): Cost {
  const { price, imageTokens } = tariff;
  const output = outputCapOf(tariff, args);
  const images = imagesIn(args.messages).reduce((sum, data) => sum + imageTokens - data.length, 0);
  const input = Buffer.byteLength(argsText) + images + (output > 0 ? FRAMING_TOKENS : 0);
  const dearest = price && { ...price, input: Math.max(price.input, price.cacheWrite ?? 0, price.cachedInput ?? 0) };
  return costOf(dearest, { input, output });
}

function imagesIn(parts: Json | undefined): string[] {
  return ((parts ?? []) as JsonObject[]).flatMap(({ type, data, content }) =>
    type === 'image' ? [data as string] : imagesIn(content),
  );
}
