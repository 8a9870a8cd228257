import Type, { type TSchema } from 'typebox';
import { limits } from '../limits.ts';
import type { Action } from '../policy.ts';
import { Form, Id, Strict } from '../shapes.ts';

export interface Operation {
  summary: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  alias?: string;
  /** What policy decides. A proposal is decided by the gate, and a cancel without policy, so that it always works. */
  action: Action | 'gate' | 'cancel';
  /** Its handler is given the bare credential and enters no tenant first: it is about the platform, or checks for itself. */
  outsideTenant?: true;
  params?: TSchema;
  query?: TSchema;
  body?: TSchema;
  maxBodyBytes?: number;
  idempotencyKey?: 'required' | 'optional';
  status?: number;
  /** The answer is a 202 while its `state` is one of these. */
  acceptedWhile?: readonly string[];
  /** A JSON answer has a schema. A streamed one has a media type. */
  response?: TSchema;
  stream?: 'text/event-stream' | 'application/jsonl' | 'text/csv; charset=utf-8';
  /** The request's body is bytes, not JSON. */
  upload?: true;
  /** The answer is bytes, not JSON. */
  download?: true;
}

export const BYTES = 'application/octet-stream';

export type Bytes = Uint8Array | Blob | AsyncIterable<Uint8Array>;

export interface Download {
  name: string;
  bytes: number;
  sha256: string;
  content: AsyncIterable<Uint8Array>;
}

/** Spread into an operation whose body is bytes, or whose answer is. */
export const uploads = { upload: true, body: Type.Unsafe<Bytes>({ contentMediaType: BYTES }) } as const;
export const downloads = { download: true, response: Type.Unsafe<Download>({ contentMediaType: BYTES }) } as const;

export const paging = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: limits.pageItems })),
  cursor: Type.Optional(Form('^[0-9]{1,15}$', 'the nextCursor of an earlier page')),
};
export const byId = Strict({ id: Id });
export const Reason = Type.Optional(Type.String({ maxLength: 4000 }));
