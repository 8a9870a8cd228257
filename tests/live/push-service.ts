// A push service on loopback, and the browsers behind it. Its checks are written from RFC 8291 and RFC 8292, and share
// no code with the sender. The resolver and the dialler are stubs: whatever is dialled, the socket comes here.
import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { jwtVerify } from 'jose';
import { afterAll, beforeAll } from 'vitest';
import { ok } from '../support/api.ts';

export const PUSH_ORIGIN = 'https://push.example.com';
const OUTSIDE = '172.32.0.1';

const derive = (key, salt, info, bytes) => Buffer.from(hkdfSync('sha256', key, salt, info, bytes));

function decrypt(body, { pair, auth }) {
  const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), pair.getPublicKey(), sender]);
  const secret = derive(pair.computeSecret(sender), auth, info, 32);
  const key = derive(secret, salt, 'Content-Encoding: aes128gcm\0', 16);
  const decipher = createDecipheriv('aes-128-gcm', key, derive(secret, salt, 'Content-Encoding: nonce\0', 12));
  decipher.setAuthTag(sealed.subarray(-16));
  const padded = Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]);
  return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)));
}

async function requireSigned(authorization, publicKey) {
  const [, token, stated] = authorization.match(/^vapid t=(\S+), k=(\S+)$/);
  if (stated !== publicKey) throw new Error('The browser subscribed with another key.');
  const point = Buffer.from(publicKey, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
  const key = createPublicKey({ key: { kty: 'EC', crv: 'P-256', x, y }, format: 'jwk' });
  await jwtVerify(token, key, { algorithms: ['ES256'], audience: PUSH_ORIGIN, requiredClaims: ['exp', 'sub'] });
}

/** Call it before `useSluice`, and give that its `network`. */
export function usePushService() {
  const browsers = new Map();
  const server = createServer(async (request, response) => {
    const browser = browsers.get(request.url);
    const body = await buffer(request);
    await requireSigned(request.headers.authorization, browser.publicKey);
    browser.tries.push(request.headers);
    const status = (await browser.answers.shift()) ?? 201;
    if (status === 201) browser.notices.push(decrypt(body, browser));
    response.writeHead(status).end('what the service said');
  });
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => server.close().closeAllConnections());

  const resolver = async (name) => [{ address: name.startsWith('inside.') ? '127.0.0.1' : OUTSIDE, family: 4 }];
  const dialler =
    ({ lookup }) =>
    ({ hostname, protocol, port }, done) => {
      // Plain HTTP is for a test's own upstreams, which are on loopback too.
      const isPush = protocol === 'https:';
      const socket = connect(isPush ? server.address().port : port, '127.0.0.1');
      Promise.all([isPush && promisify(lookup)(hostname, {}), once(socket, 'connect')]).then(
        () => done(null, socket),
        (error) => done(error, socket.destroy() && null),
      );
      return socket;
    };

  /** A browser that has subscribed, as this person. `answers` are the statuses to give before the first 201. */
  async function subscribe(person, { answers = [], origin = PUSH_ORIGIN } = {}) {
    const { publicKey } = await ok(person.get('/v1/push/key'));
    const [path, pair, auth] = [`/send/${randomUUID()}`, createECDH('prime256v1'), randomBytes(16)];
    const keys = { p256dh: pair.generateKeys('base64url'), auth: auth.toString('base64url') };
    const subscription = { endpoint: origin + path, expirationTime: null, keys };
    const view = await ok(person.post('/v1/push/subscriptions', subscription));
    browsers.set(path, { publicKey, pair, auth, answers, subscription, view, tries: [], notices: [] });
    return browsers.get(path);
  }
  return { network: [resolver, dialler], subscribe };
}
