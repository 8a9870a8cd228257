import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';

export function evalOperations(_parts: Parts) {
  return {} satisfies Partial<Handlers>;
}
