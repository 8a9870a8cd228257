// How long a tenant's payloads are kept. Its events are kept for good.
import Type, { type Static } from 'typebox';
import { Event } from './event.ts';
import { Count, Form, Strict, Timestamp } from './shapes.ts';

/** There is no `m`: someone who meant months would lose their payloads in minutes. */
const Period = Form(
  '^[1-9][0-9]{0,4}[shd]$',
  'a number of days such as 90d, or of hours or seconds such as 12h or 30s',
);

export const Retention = Strict(
  { payloads: Type.Optional(Period), atLeast: Type.Optional(Period) },
  "Payloads are erased after `payloads`. In a template that is its tenants' default and their longest, and `atLeast` their shortest.",
);
export type Retention = Static<typeof Retention>;

export const retentionEvents = [
  /** It comes just before that many payloads, all from before that time, are erased. */
  Event('retention.applied', { period: Type.String(), before: Timestamp, payloads: Count }),
] as const;
