import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { migrate } from '#infra/database/migrate';
import { packageFile } from '#infra/package-file';
import { openPlatform } from '#infra/platform';
import { freshBackend, scratchFolder } from '../support/backend.ts';

test('migrations are applied once and whole, and an older release refuses the result', async () => {
  const { server, close } = await openPlatform(await freshBackend());
  onTestFinished(close);
  const newer = scratchFolder();
  cpSync(packageFile('infra/database/migrations'), newer, { recursive: true });
  writeFileSync(
    join(newer, '900-first.sql'),
    'create table sluice.later (n integer); insert into sluice.later values (1)',
  );

  writeFileSync(join(newer, '901-second.sql'), 'select 1 / 0');
  await expect(migrate(server, newer)).rejects.toThrow('division by zero');
  await migrate(server);

  writeFileSync(join(newer, '901-second.sql'), 'update sluice.later set n = n + 1');
  await Promise.all([migrate(server, newer), migrate(server, newer), migrate(server, newer)]);
  expect((await server.pool.query('select n from sluice.later')).rows).toEqual([{ n: 2 }]);
  await expect(migrate(server)).rejects.toThrow('from a newer release');
});
