// What the gate finds out about a call, for the rules that ask. It is kept with the call, as its origins are.
import Type, { type Static } from 'typebox';
import { Origin } from './covenant.ts';
import type { Json, JsonObject, Scalar } from './json.ts';
import { limits } from './limits.ts';
import { AnyScalar, Dictionary, Strict, ToolName } from './shapes.ts';

const Found = Strict({
  /** Absent if it is not a scalar, or too long to keep. */
  value: Type.Optional(AnyScalar),
  origin: Origin,
  /** The tool in whose trusted field an untrusted value was, when that call's own arguments were untrusted. */
  lapsedIn: Type.Optional(ToolName),
  /** Whether a reader could already read all the private data that the run tree has. */
  entitled: Type.Optional(Type.Boolean()),
});
export type Found = Static<typeof Found>;

const Truth = Type.Union([Type.Boolean(), Type.Null()]);

export const Findings = Strict({
  /** By fact: `targets`, `readers` and each `addresses…`. Null where there was too much to look through. */
  found: Type.Optional(Dictionary(Type.String(), Type.Union([Type.Array(Found), Type.Null()]))),
  /** By argument and earlier call: whether it succeeded for each of the argument's values. Null if that is not known. */
  after: Type.Optional(Dictionary(Type.String(), Dictionary(Type.String(), Type.Array(Truth)))),
  /** The arguments' values that lost their trust. */
  lapsed: Type.Optional(Type.Array(Strict({ value: AnyScalar, tool: ToolName }))),
});
export type Findings = Static<typeof Findings>;

/** A part of a call's arguments, with the same part of its origins. */
export interface Traced {
  value: Json | undefined;
  origins: Json | undefined;
  /** It has no value because something on the way was of the wrong shape, or too long. That is not to be excused. */
  misshapen?: true;
}

const MISSHAPEN: Traced = { value: undefined, origins: undefined, misshapen: true };

export function isScalar(value: Json | undefined): value is Scalar {
  return value === null || (value !== undefined && typeof value !== 'object');
}

export function isBlank({ value, misshapen }: Traced): boolean {
  return !misshapen && (value === undefined || value === null || (Array.isArray(value) && value.length === 0));
}

/** One step down. In a tree of origins a string stands for its whole branch. */
export function stepInto({ value, origins }: Traced, key: string): Traced {
  const own = (from: Json | undefined): Json | undefined =>
    typeof from === 'object' && from !== null && Object.prototype.propertyIsEnumerable.call(from, key)
      ? (from as JsonObject)[key]
      : undefined;
  return { value: own(value), origins: typeof origins === 'string' ? origins : own(origins) };
}

/** A list's members. A blank stays one blank. */
export function membersOf(traced: Traced): Traced[] {
  const { value } = traced;
  if (isBlank(traced)) return [{ value: undefined, origins: undefined }];
  if (!Array.isArray(value) || value.length > limits.tracedValuesPerCall) return [MISSHAPEN];
  return value.map((_, index) => stepInto(traced, `${index}`));
}

/** As `stepInto`, except that a value of the wrong shape is not taken for a missing one. */
function follow(traced: Traced, key: string): Traced {
  const { value } = traced;
  const fits = Array.isArray(value)
    ? value.length === 0 || /^\d+$/.test(key)
    : typeof value === 'object' || isBlank(traced);
  return fits ? stepInto(traced, key) : MISSHAPEN;
}

/** What a path such as `args.guests.*.email` leads to, which is always at least one part, if only a blank. */
export function tracedAt(args: JsonObject, origins: Json, path: string): Traced[] {
  let reached: Traced[] = [{ value: args, origins }];
  for (const key of path.split('.').slice(1)) {
    reached = key === '*' ? reached.flatMap(membersOf) : reached.map((traced) => follow(traced, key));
    if (reached.length > limits.tracedValuesPerCall) return [MISSHAPEN];
  }
  return reached;
}
