// The ledger as flat records, for log pipelines and spreadsheets.
import { Choice, Form } from './shapes.ts';

export const feedLimits = { defaultEvents: 1000, maxEvents: 5000, waitSeconds: 60 } as const;

export const FeedFormat = Choice(['flat', 'ocsf']);

/** The next event's `seq`, and part of the hash of the one before. A bare `seq` starts there, and checks nothing. */
export const FeedCursor = Form('^[0-9]{1,15}(-[0-9a-f]{16})?$', 'the cursor of a record, or the seq to start from');
