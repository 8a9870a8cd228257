import type { Parts } from '../parts.ts';
import type { Handlers } from './handler.ts';

export function erasureOperations(_parts: Parts) {
  return {} satisfies Partial<Handlers>;
}
