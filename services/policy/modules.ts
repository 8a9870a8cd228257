// The operator's modules. Nothing bounds what one costs, so each runs on threads of its own, under a deadline.
import { LRUCache } from 'lru-cache';
import { sha256 } from '#contracts/json';
import { MODULE_PACKAGE, moduleLimits } from '#contracts/modules';
import type { Layer, PolicyQuestion, Verdict } from '#contracts/policy';
import { invalid, Problem } from '#contracts/problems';
import { Engine } from './engine.ts';
import { printable } from './phrases.ts';
import { SlowLane } from './slow-lane.ts';
import { plainRequirement } from './verdicts.ts';

/** Larger calls wait for one another, and delay no small one. */
const SMALL_CALL_CHARACTERS = 16_384;
const REASON_CHARACTERS = 500;

export type Module = NonNullable<Layer['module']>;

interface Objection {
  denies: boolean;
  rule: string;
  reason: string;
}

/** Throws a problem that says what is wrong with a module that could not be run. */
export function checkModule(wasm: string): void {
  let fault: string | undefined;
  try {
    const { entrypoints } = new Engine(Buffer.from(wasm, 'base64'));
    if (!entrypoints.includes(MODULE_PACKAGE)) fault = `must have the entrypoint ${MODULE_PACKAGE}`;
  } catch (error) {
    fault = `cannot be loaded. ${(error as Error).message.replace(/\.$/, '')}`;
  }
  if (fault) throw invalid([{ path: ['wasm'], message: fault }]);
}

function isReasons(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((reason) => typeof reason === 'string');
}

export class Modules {
  readonly #lanes = new LRUCache<string, Record<'small' | 'large', SlowLane>>({ max: 2 * moduleLimits.modules });

  remember(modules: string[]): void {
    for (const wasm of modules) {
      const [digest, bytes] = [sha256(wasm), Buffer.from(wasm, 'base64')];
      if (!this.has(digest)) this.#lanes.set(digest, { small: new SlowLane(bytes), large: new SlowLane(bytes) });
    }
  }

  has(digest: string): boolean {
    return this.#lanes.has(digest, { updateAgeOnHas: true });
  }

  /** The strictest wins, so a module can only take away. */
  async tighten(verdict: Verdict, modules: Module[], question: PolicyQuestion): Promise<Verdict> {
    if (verdict.verdict === 'deny') return verdict;
    const objections = (await Promise.all(modules.map((module) => this.#objections(module, question)))).flat();
    const denial = objections.find(({ denies }) => denies);
    if (denial) return { verdict: 'deny', rule: denial.rule, reason: denial.reason, requirements: [] };
    const requirements = [
      ...verdict.requirements,
      ...objections.map(({ rule, reason }) => plainRequirement(rule, reason)),
    ];
    const [first] = requirements;
    return first ? { verdict: 'ask', rule: first.rule, reason: first.reason, requirements } : verdict;
  }

  async #objections({ name, digest, tenant }: Module, question: PolicyQuestion): Promise<Objection[]> {
    const { tool, model, args, origins, run } = question;
    const lane = this.#lanes.get(digest)?.[JSON.stringify(args).length > SMALL_CALL_CHARACTERS ? 'large' : 'small'];
    const input = { tenant, tool, model, args, origins, run };
    const answer = await lane?.evaluate<Record<string, unknown>>(MODULE_PACKAGE, input).catch(() => undefined);
    const { deny = [], ask = [] } = answer ?? {};
    if (!(answer?.deny || answer?.ask) || !isReasons(deny) || !isReasons(ask)) {
      throw new Problem(
        'policy_unavailable',
        `The operator's module ${name} failed, took too long, or did not give deny and ask as sets of strings.`,
      );
    }
    const denies = deny.length > 0;
    const said = (denies ? deny : ask).join(' ').slice(0, REASON_CHARACTERS).toWellFormed();
    const reason = `The operator's module ${name} ${denies ? 'denies' : 'requires approval for'} ${tool.name}: ${said}`;
    return denies || ask.length > 0 ? [{ denies, rule: `module/${name}`, reason: printable(reason) }] : [];
  }

  async rest(): Promise<void> {
    await Promise.all([...this.#lanes.values()].flatMap(({ small, large }) => [small.rest(), large.rest()]));
  }
}
