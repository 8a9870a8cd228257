// The master key in a real Vault, over TLS, with the policy that the manual gives.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Database } from '#infra/database/database';
import { openMasterKey } from '#infra/keys/service-key';
import { createLogger } from '#infra/log';
import { packageFile } from '#infra/package-file';
import { openPlatform } from '#infra/platform';
import { program } from '../../scripts/programs.ts';
import { freePort } from '../../scripts/servers.ts';
import { on, refusal } from '../recovery/backends.ts';
import { keepBusy } from '../recovery/traffic.ts';
import { apiOf, createTenant, ok } from '../support/api.ts';
import { freshBackend, scratchFolder } from '../support/backend.ts';
import { exec, spawnUp } from '../support/process.ts';

const SERVICES = ['evidence', 'executor', 'gateway', 'identity', 'memory'];
const POLICY = /```hcl\n(.*?)```/s.exec(readFileSync(packageFile('docs/recovery.md'), 'utf8'))[1];
const patience = { timeout: 300_000 };
const home = scratchFolder();
let server, access;

async function vault(args, input = '') {
  const env = { ...access, HOME: home, VAULT_TOKEN: 'root' };
  const { code, stdout, stderr } = await exec(program('vault'), args, { env, input });
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

beforeAll(async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`-dev-tls-cert-dir=${home}`, `-dev-listen-address=${address}`, '-dev-root-token-id=root'];
  server = spawn(program('vault'), ['server', '-dev-tls', '-dev-no-store-token', ...flags], {
    env: { HOME: home },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => text.includes('Root Token') && resolve());
    server.on('exit', () => reject(new Error('Vault did not start.')));
  });
  access = { VAULT_ADDR: `https://${address}`, VAULT_CACERT: join(home, 'vault-ca.pem') };
}, 600_000);
afterAll(() => server.kill('SIGKILL') && once(server, 'exit'));

/** A Transit engine with a key and a policy for each service. */
async function engine(mount) {
  await vault(['secrets', 'enable', `-path=${mount}`, 'transit']);
  for (const service of SERVICES) {
    await vault(['write', '-f', `${mount}/keys/sluice-${service}`]);
    const policy = POLICY.replaceAll('transit/', `${mount}/`).replaceAll('gateway', service);
    await vault(['policy', 'write', `${mount}-${service}`, '-'], policy);
  }
  const tokenFor = (...services) =>
    vault(['token', 'create', '-field=token', ...services.map((service) => `-policy=${mount}-${service}`)]);
  const tokenFile = join(home, `${mount}.token`);
  const renewToken = async () => {
    writeFileSync(`${tokenFile}.new`, `${await tokenFor(...SERVICES)}\n`);
    renameSync(`${tokenFile}.new`, tokenFile);
  };
  await renewToken();
  return { tokenFor, renewToken, env: { ...access, SLUICE_VAULT_TRANSIT: mount, VAULT_TOKEN_FILE: tokenFile } };
}

const withEnv = (backend, env) => ({ ...backend, env: { ...backend.env, ...env } });
const inUse = async (up) =>
  (await ok(apiOf(up, up.operatorToken).get('/v1/keys/master'))).keyrings.map(({ masterKey }) => masterKey);
const version = (number) => SERVICES.map((service) => `vault:sluice-${service}:v${number}`);

test('replicas follow a rotation in Vault with a renewed token, and outlast its absence', patience, async () => {
  const { env, renewToken } = await engine('rotating');
  const backend = withEnv(await freshBackend(), env);
  const [one, two] = await Promise.all([spawnUp(backend).ready(), spawnUp(backend).ready()]);
  expect(existsSync(join(backend.dataDirectory, 'master.key'))).toBe(false);
  expect(await inUse(one)).toEqual(version(1));
  const tenant = await createTenant(one);
  const run = await tenant.run({ request: 'From before.' });
  const stop = keepBusy([one, two].map((up) => () => ok(run.at(up).call('shop.refund'))));

  const spent = readFileSync(env.VAULT_TOKEN_FILE, 'utf8').trim();
  await renewToken();
  await vault(['token', 'revoke', spent]);
  for (const service of SERVICES) await vault(['write', '-f', `rotating/keys/sluice-${service}/rotate`]);
  await expect.poll(() => inUse(one), { timeout: 90_000, interval: 500 }).toEqual(version(2));
  for (const service of SERVICES) {
    await vault(['write', `rotating/keys/sluice-${service}/config`, 'min_decryption_version=2']);
  }
  await (await createTenant(two)).events();
  await stop();
  await Promise.all([one.kill('SIGTERM'), two.kill('SIGTERM')]);

  const three = await spawnUp(backend).ready();
  server.kill('SIGSTOP');
  onTestFinished(() => server.kill('SIGCONT'));
  expect((await ok(run.at(three).get(run.path))).request).toBe('From before.');
  const meanwhile = await createTenant(three);
  await ok((await meanwhile.run()).call('shop.refund'));
  await meanwhile.events();
  expect(await on(backend, ['up', '--port', '0'])).toEqual(refusal('Cannot reach Vault'));
  await expect.poll(() => three.output, { timeout: 60_000 }).toContain('carries on with its keyring');
  expect(three.output).not.toContain(readFileSync(env.VAULT_TOKEN_FILE, 'utf8').trim());
  await ok(run.at(three).call('shop.refund'));
});

test("a service's token opens its own keyring and no other, and only over a trusted connection", patience, async () => {
  const { env, tokenFor } = await engine('narrow');
  const platform = await openPlatform(await freshBackend());
  onTestFinished(platform.close);
  const own = { ...env, VAULT_TOKEN_FILE: undefined, VAULT_TOKEN: await tokenFor('gateway') };
  const open = (service, more = {}) =>
    openMasterKey({
      service,
      db: new Database(platform.server, service),
      env: { ...own, ...more },
      log: createLogger('silent'),
    });

  const wrapped = await (await open('gateway')).wrap(Buffer.from('key'), 'test');
  expect(`${await (await open('gateway')).unwrap(wrapped, 'test')}`).toBe('key');
  await expect(open('evidence')).rejects.toThrow(/403 for narrow\/keys\/sluice-evidence.*permission denied/s);
  await expect(open('gateway', { VAULT_CACERT: undefined })).rejects.toThrow(/Cannot reach Vault.*certificate/);
  await expect(open('gateway', { VAULT_ADDR: 'http://vault.invalid' })).rejects.toThrow('must use https');
  await expect(open('gateway', { SLUICE_VAULT_TRANSIT: undefined })).rejects.toThrow('Name the master key');
});

test('the master key moves from a file to Vault while replicas serve, and back', patience, async () => {
  const { env } = await engine('moving');
  const backend = await freshBackend();
  const keyFile = join(backend.dataDirectory, 'master.key');
  await (await spawnUp(backend).ready()).kill('SIGTERM');
  const old = await spawnUp(withEnv(backend, { ...env, SLUICE_MASTER_KEY_SOURCE: 'file' })).ready();
  const tenant = await createTenant(old);
  const run = await tenant.run({ request: 'From before.' });
  const stop = keepBusy([() => ok(run.call('shop.refund'))]);

  const moved = await spawnUp(withEnv(backend, env)).ready();
  await (await createTenant(old)).events();
  await stop();
  expect(await inUse(old)).toEqual(version(1));
  expect(await on(backend, ['keys', 'rotate', 'master'])).toEqual(refusal('No keyring is under a key in'));
  await Promise.all([old.kill('SIGTERM'), moved.kill('SIGTERM')]);
  expect(await on(backend, ['up', '--port', '0'])).toEqual(refusal('needs the master key vault:'));

  rmSync(keyFile);
  const alone = await spawnUp(withEnv(backend, env)).ready();
  await ok(run.at(alone).call('shop.refund'));
  await alone.kill('SIGTERM');

  writeFileSync(keyFile, Buffer.alloc(32, 7).toString('base64'));
  await (await spawnUp(withEnv(backend, { ...env, SLUICE_MASTER_KEY_SOURCE: 'file' })).ready()).kill('SIGTERM');
  const back = await spawnUp(backend).ready();
  expect((await ok(run.at(back).get(run.path))).request).toBe('From before.');
});
