// Master keys in Vault's Transit engine, where they never leave Vault. Each service has its own, `sluice-SERVICE`.
import { readFile } from 'node:fs/promises';
import Type, { type Static, type TSchema } from 'typebox';
import { Agent, request } from 'undici';
import type { Service } from '#contracts/bus';
import { parse } from '#contracts/validate';
import type { Custodian } from './keyring.ts';

const TIMEOUT_MS = 5000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

const KeyInfo = Type.Object({ latest_version: Type.Integer() });
const Encrypted = Type.Object({ ciphertext: Type.String(), key_version: Type.Integer() });
const Decrypted = Type.Object({ plaintext: Type.String() });

function addressIn({ VAULT_ADDR: address = '' }: NodeJS.ProcessEnv): string {
  if (!URL.canParse(address)) throw new Error("With SLUICE_VAULT_TRANSIT, VAULT_ADDR must be Vault's URL.");
  const { protocol, hostname } = new URL(address);
  if (protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname))) return address.replace(/\/+$/, '');
  throw new Error('VAULT_ADDR must use https unless Vault is on this machine: keys travel over it.');
}

export function vaultCustodian(mount: string, service: Service, env: NodeJS.ProcessEnv): Custodian {
  const address = addressIn(env);
  const key = `sluice-${service}`;
  const idOf = (version: number): string => `vault:${key}:v${version}`;

  /** Calls are rare, so each reads its files afresh: tokens and certificates may be renewed under a running service. */
  async function send(path: string, body?: object): Promise<{ status: number; text: string }> {
    const files = [env.VAULT_TOKEN_FILE, env.VAULT_CACERT, env.VAULT_CLIENT_CERT, env.VAULT_CLIENT_KEY];
    const [token = env.VAULT_TOKEN, ca, cert, clientKey] = await Promise.all(
      files.map((file) => (file ? readFile(file, 'utf8') : undefined)),
    );
    const dispatcher = new Agent({ connect: { ca, cert, key: clientKey, servername: env.VAULT_TLS_SERVER_NAME } });
    try {
      const response = await request(`${address}/v1/${path}`, {
        dispatcher,
        method: body ? 'POST' : 'GET',
        headers: { 'x-vault-token': token?.trim(), 'x-vault-namespace': env.VAULT_NAMESPACE },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.statusCode, text: await response.body.text() };
    } finally {
      await dispatcher.destroy();
    }
  }

  async function call<Data extends TSchema>(verb: string, data: Data, body?: object): Promise<Static<Data>> {
    const path = `${mount}/${verb}/${key}`;
    const { status, text } = await send(path, body).catch((error: NodeJS.ErrnoException) => {
      throw new Error(`Cannot reach Vault at ${address}: ${error.message || error.code}`);
    });
    if (status !== 200) throw new Error(`Vault answered ${status} for ${path}: ${text.trim().slice(0, 300)}`);
    return parse(data, JSON.parse(text).data);
  }

  return {
    holds: (id) => id.startsWith('vault:'),
    currentId: async () => idOf((await call('keys', KeyInfo)).latest_version),
    async wrap(plain) {
      const { ciphertext, key_version } = await call('encrypt', Encrypted, { plaintext: plain.toString('base64') });
      return { id: idOf(key_version), wrapped: ciphertext };
    },
    async unwrap({ wrapped }) {
      return Buffer.from((await call('decrypt', Decrypted, { ciphertext: wrapped })).plaintext, 'base64');
    },
  };
}
