import type { JsonObject } from '#contracts/json';
import type { Notice } from '#contracts/notices';
import type { Landing } from '../effects/dispatcher.ts';
import type { Address } from './recipients.ts';

/** `done` whether it arrived, may have, or never could. `later` only if it is known not to have. */
export type Fate = 'done' | 'later' | 'gone';

/** How a notice travels: as one call through the gate. Who is told, and when, is not its business. */
export interface Channel {
  tool: string;
  /** The same every time, so that a repeat is a replay. */
  argumentsFor(address: Address, notice: Notice): JsonObject;
  /** For a call that has ended. */
  fateOf(landing: Landing): Fate;
}
