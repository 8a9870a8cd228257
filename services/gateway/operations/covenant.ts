import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';

export function covenantOperations(_parts: Parts) {
  return {} satisfies Partial<Handlers>;
}
