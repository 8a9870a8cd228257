import { expect, test } from 'vitest';
import { RunState } from '#contracts/views';
import { isOpen, isSealed, transition } from '../../services/gateway/runs/kernel.ts';

const signals = ['park', 'unpark', 'finish', 'fail', 'cancel', 'drain'];
const states = RunState.enum;

test('a sealed state is never left, and a stopped run never reopens', () => {
  expect(states.filter(isSealed)).toEqual(['COMPLETED', 'FAILED', 'CANCELLED']);
  for (const state of states.filter((candidate) => !isOpen(candidate))) {
    for (const next of signals.map((signal) => transition(state, signal))) {
      expect(isOpen(next)).toBe(false);
      if (isSealed(state)) expect(next).toBe(state);
    }
  }
});

test('from any unsealed state, a cancel can end only in CANCELLED', () => {
  for (const state of states.filter((candidate) => !isSealed(candidate))) {
    for (const signal of signals) {
      expect(transition(transition(transition(state, 'cancel'), signal), 'drain')).toBe('CANCELLED');
    }
  }
});
