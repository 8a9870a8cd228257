import Type, { type Static } from 'typebox';
import { PushKey, PushSubscription } from '../push.ts';
import { Id, Nothing, Page, Sha256, Strict, Timestamp } from '../shapes.ts';
import { byId, type Operation } from './operation.ts';

export const PushSubscriptionView = Strict({
  id: Id,
  /** The push service's host. */
  service: Type.String(),
  /** So that a browser can tell which is its own. */
  endpointHash: Sha256,
  addedAt: Timestamp,
  /** Unless it is added again before then. */
  expiresAt: Timestamp,
});
export type PushSubscriptionView = Static<typeof PushSubscriptionView>;

export const pushOperations = {
  getPushKey: {
    summary: 'Read the VAPID public key that a browser subscribes with',
    method: 'GET',
    path: '/v1/push/key',
    action: 'approval.decide',
    response: PushKey,
  },
  addPushSubscription: {
    summary: 'Have a browser told of the approvals that you may vote on. Adding it again renews it',
    method: 'POST',
    path: '/v1/push/subscriptions',
    action: 'approval.decide',
    body: PushSubscription,
    status: 201,
    response: PushSubscriptionView,
  },
  listPushSubscriptions: {
    summary: 'List your own push subscriptions',
    method: 'GET',
    path: '/v1/push/subscriptions',
    action: 'approval.decide',
    response: Page(PushSubscriptionView),
  },
  removePushSubscription: {
    summary: 'Remove one of your own push subscriptions',
    method: 'DELETE',
    path: '/v1/push/subscriptions/:id',
    action: 'approval.decide',
    params: byId,
    response: Nothing,
  },
} as const satisfies Record<string, Operation>;
