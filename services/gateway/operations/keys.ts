import type { Bus } from '#infra/bus/bus';
import type { Lanes } from '../state/lanes.ts';
import type { Handlers } from './handler.ts';

export function keyOperations(_needs: { bus: Bus; lanes: Lanes }) {
  return {} satisfies Partial<Handlers>;
}
