import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { Problem } from '#contracts/problems';

/** One of OWASP's settings: 32 MiB. Each hash carries its own, so these can be raised. */
const COST = [2 ** 15, 8, 3];
const KEY_BYTES = 32;
/** How many hashes may wait: in all, for one tenant, and for one account. So none can fill the queue against the rest. */
const MAX_WAITING = [32, 16, 5];

/** A tenant and a name in it, whether or not they exist. */
type Asker = [tenant: string, name: string];

let queue: Promise<unknown> = Promise.resolve();
const waiting = new Set<Asker>();

/** One at a time, so that a flood of sign-ins cannot take the threads that sign tokens and write files. */
async function derive(asker: Asker, password: string, salt: string, [N, r, p]: number[]): Promise<Buffer> {
  const alike = (depth: number): Asker[] =>
    [...waiting].filter((other) => asker.slice(0, depth).every((part, index) => part === other[index]));
  if (MAX_WAITING.some((most, depth) => alike(depth).length >= most)) {
    throw new Problem('overloaded', 'Too many people are signing in. Try again shortly.');
  }
  waiting.add(asker);
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) =>
      scrypt(password.normalize('NFKC'), salt, KEY_BYTES, { N, r, p, maxmem: 2 ** 28 }, (error, key) =>
        error ? reject(error) : resolve(key),
      ),
    );
  const derived = queue.then(run).finally(() => waiting.delete(asker));
  queue = derived.catch(() => {});
  return derived;
}

function format(salt: string, key: Buffer): string {
  return ['scrypt', COST.join(','), salt, key.toString('base64url')].join('$');
}

export async function hashPassword(asker: Asker, password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  return format(salt, await derive(asker, password, salt, COST));
}

const NOBODYS = format('nobody', randomBytes(KEY_BYTES));

/** Takes as long when there is no hash, so that its time does not tell who has an account. */
export async function passwordMatches(
  asker: Asker,
  password: string,
  hash: string | null | undefined,
): Promise<boolean> {
  const [, cost = '', salt = '', key = ''] = (hash ?? NOBODYS).split('$');
  return timingSafeEqual(
    await derive(asker, password, salt, cost.split(',').map(Number)),
    Buffer.from(key, 'base64url'),
  );
}
