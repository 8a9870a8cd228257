// Runs the compiled Rego. It answers or throws: no result is never taken for an answer.
import * as sdk from '@open-policy-agent/opa-wasm';

// The SDK's types promise a named export that exists only on its default one.
const { loadPolicySync } = (sdk as unknown as { default: typeof sdk }).default;

const PAGE_BYTES = 64 * 1024;
const MiB = 1024 * 1024;
const MAX_MEMORY_BYTES = 512 * MiB;
/** An instance's memory never shrinks, so one that has grown past this is replaced. */
const RESTING_MEMORY_BYTES = 64 * MiB;

/** The parts of the SDK's `LoadedPolicy` that are used here. */
interface Instance {
  mem: { buffer: ArrayBuffer };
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

export class Engine {
  readonly #wasm: Uint8Array;
  readonly #maxMemoryBytes: number;
  #instance: Instance;

  constructor(wasm: Uint8Array, maxMemoryBytes: number = MAX_MEMORY_BYTES) {
    this.#wasm = wasm;
    this.#maxMemoryBytes = maxMemoryBytes;
    this.#instance = this.#load();
  }

  get memoryBytes(): number {
    return this.#instance.mem.buffer.byteLength;
  }

  evaluate<Result>(entrypoint: string, input: object): Result {
    const [answer] = this.#run(entrypoint, input);
    if (this.memoryBytes > RESTING_MEMORY_BYTES) this.#instance = this.#load();
    if (!answer) throw new Error(`The policy left ${entrypoint} undefined.`);
    return answer.result as Result;
  }

  #run(entrypoint: string, input: object): { result: unknown }[] {
    try {
      return this.#instance.evaluate(input, entrypoint);
    } catch (cause) {
      // A throw abandons the module's stack and heap midway.
      this.#instance = this.#load();
      throw new Error(`The policy failed in ${entrypoint}: ${cause}`, { cause });
    }
  }

  #load(): Instance {
    const memory = { initial: MiB / PAGE_BYTES, maximum: this.#maxMemoryBytes / PAGE_BYTES };
    const instance: Instance = loadPolicySync(this.#wasm, memory);
    // The SDK would notice a missing builtin only when a call reached it, and the few it supplies differ from OPA's.
    const lacking = hostBuiltinsOf(instance);
    if (lacking.length > 0) throw new Error(`The policy needs builtins that the host lacks: ${lacking.join(', ')}.`);
    // This also marks where the heap is reset to before each evaluation.
    instance.setData({});
    return instance;
  }
}
