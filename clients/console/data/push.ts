// Web Push for approvals. A browser has one subscription, and each person who uses it chooses for themselves.
import { api } from './api.ts';
import type { Session } from './session.ts';

const keyOf = ({ tenant, subject }: Session): string => `sluice-push/${tenant}/${subject}`;

export function isPushOn(session: Session): boolean {
  return localStorage.getItem(keyOf(session)) !== null && Notification.permission === 'granted';
}

/** Also renews it. The server forgets a subscription when its sign-in ends, so the frame calls this at each start. */
export async function subscribe(session: Session): Promise<void> {
  await navigator.serviceWorker.register('/service-worker.js');
  const [{ pushManager }, { publicKey }] = await Promise.all([navigator.serviceWorker.ready, api.call('getPushKey')]);
  const options = { userVisibleOnly: true, applicationServerKey: publicKey };
  const subscription = await pushManager.subscribe(options).catch(async (error: unknown) => {
    // One that was made with another key stands in the way.
    if (!(await (await pushManager.getSubscription())?.unsubscribe())) throw error;
    return pushManager.subscribe(options);
  });
  const { id } = await api.call('addPushSubscription', { body: subscription.toJSON() as never });
  localStorage.setItem(keyOf(session), id);
}

export async function turnPushOn(session: Session): Promise<void> {
  if (!('PushManager' in window))
    throw new Error('This browser cannot be notified. On an iPhone, first add the console to the Home Screen.');
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error('Notifications are blocked for this site. Allow them in the browser’s settings.');
  await subscribe(session);
}

export async function turnPushOff(session: Session): Promise<void> {
  const id = localStorage.getItem(keyOf(session));
  const { items } = await api.call('listPushSubscriptions');
  if (id && items.some((item) => item.id === id)) await api.call('removePushSubscription', { params: { id } });
  localStorage.removeItem(keyOf(session));
}
