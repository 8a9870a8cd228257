import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';

export function checkOperations(_parts: Parts) {
  return {} satisfies Partial<Handlers>;
}
