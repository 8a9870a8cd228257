// Web Push (RFC 8030), with RFC 8291's encryption and RFC 8292's signature.
import Type, { type Static } from 'typebox';
import { Notice } from './notices.ts';
import { Form, Nothing, Strict, TenantId } from './shapes.ts';

/** Only a system run can reach it. */
export const PUSH_TOOL = 'push.$send';

/** As a browser's `PushSubscription.toJSON()` gives it. */
export const PushSubscription = Strict({
  endpoint: Type.String({ maxLength: 2048 }),
  keys: Strict({
    p256dh: Form('^[A-Za-z0-9_-]{87}=?$', 'a P-256 public key of 65 bytes, in base64url'),
    auth: Form('^[A-Za-z0-9_-]{22}(==)?$', 'a secret of 16 bytes, in base64url'),
  }),
  expirationTime: Type.Optional(Type.Unsafe<number | null>({ type: ['number', 'null'] })),
});
export type PushSubscription = Static<typeof PushSubscription>;

export const PushKey = Strict({ publicKey: Type.String() });

/** `to` is a subscription as the executor sealed it, so no export discloses one. */
export const PushArguments = Strict({ to: Type.String(), notice: Notice });
export type PushArguments = Static<typeof PushArguments>;

export const pushCalls = {
  'executor.push-key': { request: Nothing, reply: PushKey },
  /** Refuses one that could never be sent to. `contact` is where a push service can find the sender. */
  'executor.seal-subscription': {
    request: Strict({ tenant: TenantId, subscription: PushSubscription, contact: Type.String() }),
    reply: Strict({ sealed: Type.String() }),
  },
} as const;
