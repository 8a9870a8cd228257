// The run kernel: the only place where a run's next state is chosen.
import type { RunState } from '#contracts/views';

export type Signal =
  /** A call now waits for a person; none does any longer. */
  | 'park'
  | 'unpark'
  /** The three ways to stop. Each ends admissions at once. */
  | 'finish'
  | 'fail'
  | 'cancel'
  /** Nothing is left in flight, and every child is sealed. */
  | 'drain';

const stops = { finish: 'FINISHING', fail: 'FAILING', cancel: 'CANCELLING' } as const;

const transitions: Record<RunState, Partial<Record<Signal, RunState>>> = {
  RUNNING: { park: 'AWAITING_APPROVAL', ...stops },
  AWAITING_APPROVAL: { unpark: 'RUNNING', ...stops },
  FINISHING: { cancel: 'CANCELLING', drain: 'COMPLETED' },
  FAILING: { cancel: 'CANCELLING', drain: 'FAILED' },
  CANCELLING: { drain: 'CANCELLED' },
  COMPLETED: {},
  FAILED: {},
  CANCELLED: {},
};

/** A signal that does not apply leaves the state as it is. */
export function transition(state: RunState, signal: Signal): RunState {
  return transitions[state][signal] ?? state;
}

/** Whether the run may still admit effects. */
export function isOpen(state: RunState): boolean {
  return state === 'RUNNING' || state === 'AWAITING_APPROVAL';
}

export function isSealed(state: RunState): state is 'COMPLETED' | 'FAILED' | 'CANCELLED' {
  return Object.keys(transitions[state]).length === 0;
}
