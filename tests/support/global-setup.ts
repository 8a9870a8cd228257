import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openEmbedded } from '#infra/database/embedded';
import { migrate } from '#infra/database/migrate';
import { createLogger } from '#infra/log';
import { startServers } from '../../scripts/servers.ts';

export default async function setup({ provide }) {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
  const scratch = mkdtempSync(join(tmpdir(), 'sluice-test-'));
  const servers = process.env.SLUICE_TEST_BACKEND === 'servers' ? await startServers() : undefined;

  // Copying a database is much quicker than making one.
  const template = join(scratch, 'template');
  mkdirSync(template);
  const server = await openEmbedded(template, createLogger());
  await migrate(server);
  await server.close();

  provide('backend', { scratch, template, servers: servers?.env });
  return async () => {
    await servers?.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
