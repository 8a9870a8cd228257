// Runs the compiled Rego. It answers or throws: no result is never taken for an answer.
import * as sdk from '@open-policy-agent/opa-wasm';

// The SDK's types promise a named export that exists only on its default one.
const { loadPolicySync } = (sdk as unknown as { default: typeof sdk }).default;

/** In pages of 64 KiB: from 1 MiB to 64 MiB. What needs more takes the slow lane. */
const MEMORY = { initial: 16, maximum: 1024 };

/** The parts of the SDK's `LoadedPolicy` that are used here. */
interface Instance {
  mem: { buffer: ArrayBuffer };
  entrypoints: Record<string, number>;
  wasmInstance: { exports: { builtins(): number; opa_json_dump(value: number): number } };
  setData(data: object): void;
  evaluate(input: object, entrypoint: string): { result: unknown }[];
}

/** The builtins that a module leaves to its host. */
function hostBuiltinsOf({ mem, wasmInstance: { exports } }: Instance): string[] {
  const start = exports.opa_json_dump(exports.builtins());
  const memory = Buffer.from(mem.buffer);
  return Object.keys(JSON.parse(memory.toString('utf8', start, memory.indexOf(0, start))));
}

export function resultOf<Result>([answer]: { result: unknown }[]): Result {
  if (!answer) throw new Error('the result is undefined');
  return answer.result as Result;
}

export class Engine {
  readonly #wasm: Uint8Array;
  #instance: Instance;

  constructor(wasm: Uint8Array) {
    this.#wasm = wasm;
    this.#instance = this.#load();
  }

  get memoryBytes(): number {
    return this.#instance.mem.buffer.byteLength;
  }

  get entrypoints(): string[] {
    return Object.keys(this.#instance.entrypoints);
  }

  evaluate<Result>(entrypoint: string, input: object): Result {
    try {
      return resultOf(this.#instance.evaluate(input, entrypoint));
    } catch (cause) {
      // A throw can abandon the module's stack and heap midway.
      this.#instance = this.#load();
      throw new Error(`The policy failed in ${entrypoint}: ${cause}`, { cause });
    }
  }

  #load(): Instance {
    const instance: Instance = loadPolicySync(this.#wasm, MEMORY);
    // The SDK would notice a missing builtin only when a call reached it, and the few it supplies differ from OPA's.
    const lacking = hostBuiltinsOf(instance);
    if (lacking.length > 0) throw new Error(`The policy needs builtins that the host lacks: ${lacking.join(', ')}.`);
    // This also marks where the heap is reset to before each evaluation.
    instance.setData({});
    return instance;
  }
}
