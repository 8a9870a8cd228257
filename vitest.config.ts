import { defineConfig } from 'vitest/config';
import { mutate, mutations } from './tests/support/mutations.ts';

// `npm test` runs on the embedded back end. `npm run test:full` runs the same files on real Postgres and NATS, and
// adds tests/full, which needs more than Node, and each promise's test with its protection removed, on both back ends.
const full = process.env.SLUICE_TEST_BACKEND === 'servers';
const patience = { testTimeout: 90_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000, interval: 25 } } };

function mutantsOn(backend) {
  return Object.entries(mutations).map(([mutation, edits]) => ({
    plugins: [mutate(edits)],
    test: {
      ...patience,
      name: `${mutation}, ${backend}`,
      include: ['tests/promises.test.ts'],
      provide: { mutation, embedded: backend === 'embedded' },
    },
  }));
}

export default defineConfig({
  test: {
    globalSetup: 'tests/support/global-setup.ts',
    maxWorkers: 2,
    projects: [
      {
        test: { ...patience, name: 'sluice', include: ['tests/**/*.test.ts'], exclude: full ? [] : ['tests/full/**'] },
      },
      ...(full ? ['embedded', 'servers'].flatMap(mutantsOn) : []),
    ],
  },
});
