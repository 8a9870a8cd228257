// The gateway keeps the sign-in, in cookies that no script can read. This page holds only a short-lived access token, in memory.
import { type ConsoleToken, consolePaths } from '#contracts/console';
import { createStore } from './store.ts';

const RENEW_BEFORE_MS = 30_000;

/** Set once the sign-in is known to be over. */
export const signedOut = createStore(false);
const otherTabs = new BroadcastChannel('sluice-sign-out');
otherTabs.onmessage = () => location.assign(consolePaths.signedOut);

let held: { token: string; renewAt: number } | undefined;

/** A refresh token that is used twice ends its sign-in, so tabs take turns, and a request outlives its page. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request('sluice-sign-in', work) as Promise<Result>;
}

async function post(path: string): Promise<Response> {
  const response = await fetch(path, { method: 'POST', keepalive: true });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** A token for the API. Pass one that was `refused` to be given another. Throws once the sign-in is over. */
export async function accessToken(refused?: string): Promise<string> {
  const usable = (): string | undefined =>
    held && held.token !== refused && Date.now() < held.renewAt ? held.token : undefined;
  return (
    usable() ??
    inTurn(async () => {
      const renewed = usable();
      if (renewed) return renewed;
      const answer: ConsoleToken = await (await post(consolePaths.token + (refused ? '?renew' : ''))).json();
      if ('token' in answer) {
        held = { token: answer.token, renewAt: Date.now() + answer.expiresInMs - RENEW_BEFORE_MS };
        signedOut.set(false);
        return answer.token;
      }
      // One server has many names, such as localhost and 127.0.0.1, and its cookies belong to one of them.
      if (answer.origin === location.origin) signedOut.set(true);
      else location.replace(answer.origin + location.pathname + location.search);
      throw new Error('You are not signed in.');
    })
  );
}

/** Where to go to sign in, and come back to this page or to `path`. */
export function signInUrl(path = location.pathname + location.search): string {
  return `${consolePaths.signIn}?${new URLSearchParams({ to: path })}`;
}

export async function signOut(): Promise<void> {
  await inTurn(() => post(consolePaths.signOut));
  otherTabs.postMessage('signed out');
  location.assign(consolePaths.signedOut);
}
