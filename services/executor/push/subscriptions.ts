// A subscription is kept by the gateway, sealed so that only an executor can read it.
import { createECDH, ECDH } from 'node:crypto';
import { invalid } from '#contracts/problems';
import type { PushSubscription } from '#contracts/push';
import { notSent } from '../fault.ts';
import { looksPublic } from '../network/addresses.ts';
import type { SealingKey } from '../secrets/sealing-key.ts';

const CURVE = 'prime256v1';
/** No secret can have this name. */
const SEALED_AS = '$push';

export interface Subscriber {
  subscription: PushSubscription;
  contact: string;
}

/** One pair for the installation, because a browser holds one subscription for a site, whatever the tenant. */
export function vapidKeysOf(key: SealingKey): { publicKey: string; privateKey: string } {
  const secret = key.derive('vapid');
  const pair = createECDH(CURVE);
  pair.setPrivateKey(secret);
  return { publicKey: pair.getPublicKey('base64url'), privateKey: secret.toString('base64url') };
}

function isOnCurve(point: string): boolean {
  try {
    ECDH.convertKey(Buffer.from(point, 'base64url'), CURVE);
    return true;
  } catch {
    return false;
  }
}

/** Where a name really leads is checked each time it is dialled. */
export async function sealSubscriber(key: SealingKey, tenant: string, subscriber: Subscriber): Promise<string> {
  const { endpoint, keys } = subscriber.subscription;
  const url = URL.parse(endpoint);
  if (!url || !looksPublic(url) || url.username || url.password) {
    throw invalid([{ path: ['endpoint'], message: 'must be an https:// address on a public host, with no password' }]);
  }
  if (!isOnCurve(keys.p256dh)) throw invalid([{ path: ['keys', 'p256dh'], message: 'is not a point on P-256' }]);
  return key.seal(tenant, SEALED_AS, JSON.stringify(subscriber));
}

export async function openSubscriber(key: SealingKey, tenant: string, sealed: string): Promise<Subscriber> {
  const text = await key.unseal(tenant, SEALED_AS, sealed);
  if (text === undefined) throw notSent('The subscription was not sealed for this tenant.');
  return JSON.parse(text);
}
