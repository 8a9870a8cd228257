import { expect } from 'vitest';
import { ok } from '../support/api.ts';

/**
 * Opens a run for Sluice's own workers: `body` has `agent` or `workflow`. `until` waits for the run's view to pass a
 * test, and `sealed` for it to seal. Both give that view.
 */
export async function openHosted(tenant, body, by = tenant.owner) {
  return hostedRun(tenant, (await ok(by.post('/v1/agent-runs', { request: 'Do the job.', ...body }))).id, by);
}

export function hostedRun(tenant, id, by = tenant.owner) {
  const path = `/v1/agent-runs/${id}`;
  const view = () => ok(by.get(path));
  async function until(test, timeout = 20_000) {
    let latest;
    const look = async () => {
      latest = await view();
      return test(latest) ? 'there' : latest;
    };
    await expect.poll(look, { timeout, interval: 20 }).toBe('there');
    return latest;
  }
  return {
    id,
    path,
    view,
    until,
    sealed: (timeout) => until(({ sealedAt }) => sealedAt, timeout),
    say: (text) => by.post(`${path}/messages`, { text }),
    cancel: () => by.post(`${path}/cancel`),
    /** Waits for an approval that is pending in it. */
    async approval() {
      await until(({ state }) => state === 'AWAITING_APPROVAL');
      return (await ok(tenant.operator.get(`/v1/approvals?state=PENDING&runId=${id}`))).items[0];
    },
    /** Oldest first. */
    effects: async () => (await ok(by.get(`/v1/effects?runId=${id}&limit=1000`))).items.reverse(),
  };
}

/** Opens a hosted run, and gives its view once it has sealed. */
export async function runHosted(tenant, body, by) {
  return (await openHosted(tenant, body, by)).sealed();
}
