// Makes a turn's calls. Whatever goes wrong with one, it gets exactly one result, in the order of the calls.
import pLimit from 'p-limit';
import { agentLimits } from '#contracts/agents';
import { digestOf } from '#contracts/json';
import { RunFailure, type Work } from '../work.ts';
import type { Context } from './context.ts';
import { type Outcome, outcomeOf, refusal } from './outcome.ts';
import type { Call, Reply } from './reply.ts';
import { clip } from './results.ts';
import type { Toolbox } from './toolbox.ts';

const { parallelCalls, callsPerTurn, repeats } = agentLimits;
const NOTED_TOKENS = 10_000;

export interface Done {
  call: Call;
  outcome: Outcome;
  fetch(): Promise<Outcome>;
  /** Its real name, if it was proposed to the gate. */
  tool?: string;
  /** The JSON text that the tool returned. */
  result?: string;
}

export class Actor {
  readonly #work: Work;
  readonly #toolbox: Toolbox;
  readonly #context: Context;
  /** By a call's digest: the turns in which it has failed since anything else worked. */
  #failures = new Map<string, number>();
  readonly #unknown = new Set<string>();

  constructor(work: Work, toolbox: Toolbox, context: Context) {
    this.#work = work;
    this.#toolbox = toolbox;
    this.#context = context;
  }

  async act(key: string, { calls }: Reply): Promise<Done[]> {
    if (calls.length === 0) return [];
    const done = await pLimit(parallelCalls).map(calls, (call, index) => this.#make(`${key}/${index}`, call, index));
    this.#context.report(done);
    // The ledger already has what the gate said of the others.
    for (const [index, { tool, outcome }] of done.entries()) {
      if (tool) continue;
      const { state, text, offset, instructs = false } = outcome;
      const value = { state, text: clip(text.slice(offset), NOTED_TOKENS).toWellFormed(), instructs };
      this.#work.note({ key: `${key}/${index}/result`, kind: 'result', value });
    }
    this.#count(done);
    return done;
  }

  /** A person has spoken, and may have asked for just such a call. */
  forgive(): void {
    this.#failures.clear();
    this.#unknown.clear();
  }

  #digestOf({ written: { name, input }, args, fault }: Call): string {
    return digestOf([this.#toolbox.realNameOf(name) ?? name.toWellFormed(), fault ? input.toWellFormed() : args]);
  }

  #objectionTo(call: Call, index: number): string | undefined {
    if (index >= callsPerTurn) return `Make at most ${callsPerTurn} calls in one turn.`;
    if (call.fault) return `Its arguments could not be read. ${call.fault} They began: ${clip(call.written.input, 50)}`;
    const digest = this.#digestOf(call);
    if (this.#unknown.has(digest)) return 'You have made this same call, and it may have happened. Do not repeat it.';
    if ((this.#failures.get(digest) ?? 0) < repeats) return undefined;
    return `This same call has failed ${repeats} times. Do something else, or say what you could not do.`;
  }

  async #make(key: string, call: Call, index: number): Promise<Done> {
    const { args, written } = call;
    const objection = this.#objectionTo(call, index);
    const tool = this.#toolbox.realNameOf(written.name);
    if (tool && !objection) {
      const propose = () => this.#work.call(key, tool, args);
      const called = await propose();
      const result = 'result' in called ? called.result : undefined;
      return { call, tool, result, outcome: outcomeOf(called), fetch: () => propose().then(outcomeOf) };
    }
    const builtIn = objection ? undefined : this.#toolbox.builtIn(written.name);
    const fetch = async () => builtIn?.run(args, key) ?? refusal(objection ?? `You have no tool called ${call.name}.`);
    return { call, outcome: await fetch(), fetch };
  }

  #count(done: Done[]): void {
    const before = this.#failures;
    // What has been done may be just what a failing call lacked.
    const hasProgress = done.some(({ tool, outcome }) => tool && outcome.state === 'SUCCEEDED');
    this.#failures = new Map(hasProgress ? [] : before);
    for (const { call, outcome } of done) {
      if (outcome.state === 'SUCCEEDED') continue;
      const digest = this.#digestOf(call);
      const failures = (before.get(digest) ?? 0) + 1;
      if (failures > repeats + 1) {
        throw new RunFailure(`The agent kept making one call of ${call.name}, which failed ${failures} times.`);
      }
      this.#failures.set(digest, failures);
      if (outcome.state === 'UNKNOWN') this.#unknown.add(digest);
    }
  }
}
