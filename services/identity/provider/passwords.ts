import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { Problem } from '#contracts/problems';

/** One of OWASP's settings: 32 MiB. Each hash carries its own, so these can be raised. */
const COST = [2 ** 15, 8, 3];
const KEY_BYTES = 32;
const MAX_WAITING = 32;

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** One at a time, so that a flood of sign-ins cannot take the threads that sign tokens and write files. */
function derive(password: string, salt: string, [N, r, p]: number[]): Promise<Buffer> {
  if (waiting >= MAX_WAITING) throw new Problem('overloaded', 'Too many people are signing in. Try again shortly.');
  waiting += 1;
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) =>
      scrypt(password.normalize('NFKC'), salt, KEY_BYTES, { N, r, p, maxmem: 2 ** 28 }, (error, key) =>
        error ? reject(error) : resolve(key),
      ),
    );
  const derived = queue.then(run).finally(() => {
    waiting -= 1;
  });
  queue = derived.catch(() => {});
  return derived;
}

function format(salt: string, key: Buffer): string {
  return ['scrypt', COST.join(','), salt, key.toString('base64url')].join('$');
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  return format(salt, await derive(password, salt, COST));
}

const NOBODYS = format('nobody', randomBytes(KEY_BYTES));

/** Takes as long when there is no hash, so that its time does not tell who has an account. */
export async function passwordMatches(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, cost = '', salt = '', key = ''] = (hash ?? NOBODYS).split('$');
  return timingSafeEqual(await derive(password, salt, cost.split(',').map(Number)), Buffer.from(key, 'base64url'));
}
