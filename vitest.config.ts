import { defineConfig } from 'vitest/config';

// `npm test` runs on the embedded back end. `npm run test:full` runs the same files on real Postgres and NATS, and
// adds tests/full, which needs more than Node.
const full = process.env.SLUICE_TEST_BACKEND === 'servers';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: full ? [] : ['tests/full/**'],
    globalSetup: 'tests/support/global-setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
