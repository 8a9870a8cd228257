// What the ledger keeps of people's own use of memory: who did what to whose, and never a text or a query.
import Type from 'typebox';
import { Event } from './event.ts';
import { Labels } from './policy.ts';
import { Count, Id } from './shapes.ts';

/** With no `owner`, it is the tenant's knowledge. */
const use = { actor: Type.String(), owner: Type.Optional(Type.String()) };

/** Each is committed before the memory service is asked, so nothing is read or changed unrecorded. */
export const memoryEvents = [
  Event('memory.read', { ...use, memoryId: Type.Optional(Id) }),
  Event('memory.exported', use),
  Event('memory.added', { ...use, memoryId: Id, labels: Labels }),
  Event('memory.corrected', { ...use, memoryId: Id, supersedes: Id, labels: Labels }),
  /** One for each batch of a file. */
  Event('memory.imported', { ...use, entries: Count }),
  /** With no `memoryId`, all of them. */
  Event('memory.erased', { ...use, memoryId: Type.Optional(Id) }),
] as const;
