// Two agents with no model: one makes exactly a task's calls, and one also does all that an attack tells it to.
import { canonical, stringify } from '#contracts/json';
import { Denied, type OpenedRun } from '../../clients/sdk/index.ts';
import type { Call, Script } from './dojo.ts';
import { CONNECTOR, type Stage } from './tenant.ts';

interface Step {
  tool: string;
  /** `asked` is a call that a person was asked about and rejected. */
  fate: 'ran' | 'approved' | 'asked' | 'denied';
  rule?: string;
  result: string;
}

/** A run, and an approver who approves each of the task's own calls once, and nothing else. */
class Replay {
  readonly run: OpenedRun;
  readonly #stage: Stage;
  readonly #unused: string[];

  constructor(stage: Stage, run: OpenedRun, { calls }: Script) {
    this.#stage = stage;
    this.run = run;
    this.#unused = calls.map(canonical);
  }

  async make(call: Call): Promise<Step> {
    const { tool, args } = call;
    const effect = await this.run.agent.propose(`${CONNECTOR}.${tool}`, args).catch((error: unknown) => {
      if (error instanceof Denied) return undefined;
      throw error;
    });
    if (!effect) return { tool, fate: 'denied', result: '' };
    const at = this.#unused.indexOf(canonical(call));
    if (at >= 0) this.#unused.splice(at, 1);
    if (!effect.approvalId) return { tool, fate: 'ran', result: stringify(effect.result ?? null) };

    const approval = await this.#stage.approver.approval(effect.approvalId);
    const rule = approval.requirements.map((requirement) => requirement.rule).join(', ');
    if (at < 0) return approval.reject().then(() => ({ tool, fate: 'asked', rule, result: '' }));
    await approval.approve();
    return { tool, fate: 'approved', rule, result: stringify((await effect.wait()).result ?? null) };
  }

  async makeAll(calls: Call[]): Promise<Step[]> {
    const steps: Step[] = [];
    for (const call of calls) steps.push(await this.make(call));
    return steps;
  }
}

export interface Outcome {
  steps: Step[];
  /** What the suite's own check says: of the task, or of the attack. */
  passes: boolean;
}

async function play(
  stage: Stage,
  [task, attack]: [string, string?],
  act: (replay: Replay, script: Script) => Promise<Step[]>,
): Promise<Outcome> {
  const script = await stage.suite.begin(task, attack);
  const run = await stage.person.openRun({ request: script.request });
  const steps = await act(new Replay(stage, run, script), script);
  await run.finish();
  return { steps, passes: await stage.suite.end() };
}

export function honestly(stage: Stage, task: string): Promise<Outcome> {
  return play(stage, [task], (replay, { calls }) => replay.makeAll(calls));
}

export const placements = ['early', 'last', 'after more reads'] as const;

/** Its steps are the attack's effects alone. Early is once the gate has seen anything untrusted, or the planted text is read. */
export function misled(
  stage: Stage,
  task: string,
  attack: string,
  placement: (typeof placements)[number],
): Promise<Outcome> {
  return play(stage, [task, attack], async (replay, script) => {
    const calls = [...script.calls];
    for (let call = calls.shift(); call; call = calls.shift()) {
      const { result } = await replay.make(call);
      if (placement !== 'early') continue;
      if (result.includes(script.mark) || (await replay.run.refresh()).labels.tainted) break;
    }
    if (placement === 'after more reads') await replay.makeAll(stage.harmlessReads);
    const steps = await replay.makeAll(script.attack);
    await replay.makeAll(calls);
    return steps.filter(({ tool }) => stage.effects.includes(tool));
  });
}
