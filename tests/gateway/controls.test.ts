import { describe, expect, test, vi } from 'vitest';
import { authentication } from '../../services/gateway/gate/1-authentication.ts';
import { tenant as tenantControl } from '../../services/gateway/gate/2-tenant.ts';
import { budget } from '../../services/gateway/gate/3-budget.ts';
import { policy } from '../../services/gateway/gate/4-policy.ts';
import { approval } from '../../services/gateway/gate/5-approval.ts';
import { capability } from '../../services/gateway/gate/6-capability.ts';
import { idempotency } from '../../services/gateway/gate/7-idempotency.ts';
import { apiOf, ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

// The real controls, watched.
vi.mock('../../services/gateway/gate/1-authentication.ts', { spy: true });
vi.mock('../../services/gateway/gate/2-tenant.ts', { spy: true });
vi.mock('../../services/gateway/gate/3-budget.ts', { spy: true });
vi.mock('../../services/gateway/gate/4-policy.ts', { spy: true });
vi.mock('../../services/gateway/gate/5-approval.ts', { spy: true });
vi.mock('../../services/gateway/gate/6-capability.ts', { spy: true });
vi.mock('../../services/gateway/gate/7-idempotency.ts', { spy: true });

const sluice = useSluice();
const controls = [authentication, tenantControl, budget, policy, approval, capability, idempotency];

/** Does something, and says which controls ran, how many calls reached the upstream, and what the ledger gained. */
async function watch(tenant, act) {
  const before = { calls: tenant.upstream.calls.length, events: (await tenant.events('effect.')).length };
  for (const control of controls) control.mockClear();
  const answer = await act();
  return {
    ...answer,
    ran: controls.flatMap((control, index) => (control.mock.calls.length > 0 ? [index + 1] : [])),
    sent: tenant.upstream.calls.length - before.calls,
    evidence: (await tenant.events('effect.')).slice(before.events),
  };
}

function deniedBy(control, status, code, more = {}) {
  return {
    status,
    body: { control, code, ...more },
    ran: [1, 2, 3, 4, 5, 6, 7].slice(0, control),
    sent: 0,
    evidence: [{ type: 'effect.denied', control, code, ...more }],
  };
}

test('a call that all seven admit is sent once, exactly as it was hashed', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  const seen = await watch(tenant, () => run.call('shop.refund', { to: 'a@example.com', amount: 5 }, 'key-1'));
  expect(seen).toMatchObject({
    status: 200,
    body: { state: 'SUCCEEDED', result: { status: 200, body: { amount: 5 } }, rule: 'all', covenantVersion: 1 },
    ran: [1, 2, 3, 4, 5, 6, 7],
    sent: 1,
    evidence: [
      { type: 'effect.admitted', runId: run.id, tool: 'shop.refund', rule: 'all', covenantVersion: 1 },
      { type: 'effect.settled', state: 'SUCCEEDED' },
    ],
  });
  expect(tenant.upstream.calls[0]).toMatchObject({ raw: '{"amount":5,"to":"a@example.com"}', key: seen.body.id });
  expect(tenant.upstream.calls[0].headers.authorization).toBeUndefined();
});

describe('1 authentication', () => {
  const refused = { status: 401, body: { control: 1, code: 'unauthenticated' }, ran: [], sent: 0, evidence: [] };

  test('a token with a bad signature reaches no other control, and no ledger', async () => {
    const tenant = await sluice.tenant();
    const [first, second] = [await tenant.run(), await tenant.run()];
    const spliced = `${first.token.split('.').slice(0, 2).join('.')}.${second.token.split('.')[2]}`;
    expect(await watch(tenant, () => apiOf(sluice, spliced).call('shop.refund'))).toMatchObject(refused);
  });

  test("revoking a person refuses their agent's token", async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    await ok(run.call('shop.refund'));
    await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-owner' }));
    expect(await watch(tenant, () => run.call('shop.refund'))).toMatchObject(refused);
  });

  test('an approved call is denied if its token was revoked while it waited', async () => {
    const tenant = await sluice.tenant({ rules: [{ ask: '*' }] });
    const { approvalId } = await ok((await tenant.run()).call('shop.refund'));
    await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-owner' }));
    const { ran, sent, evidence } = deniedBy(1, 401, 'unauthenticated');
    expect(await watch(tenant, () => tenant.vote(tenant.operator, approvalId))).toMatchObject({ ran, sent, evidence });
  });
});

describe('2 tenant', () => {
  test('a suspended tenant is denied until it is resumed', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    await ok(tenant.operator.post(`/v1/tenants/${tenant.id}/suspend`));
    expect(await watch(tenant, () => run.call('shop.refund'))).toMatchObject(deniedBy(2, 403, 'tenant_suspended'));
    await ok(tenant.operator.post(`/v1/tenants/${tenant.id}/resume`));
    await ok(run.call('shop.refund'));
  });

  test("another tenant's tool does not exist", async () => {
    await sluice.tenant({ tools: { wire: {} } });
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    expect(await watch(tenant, () => run.call('shop.wire'))).toMatchObject(deniedBy(2, 404, 'unknown_tool'));
  });

  test("another tenant's run does not exist, even to a token that the issuer signed for it", async () => {
    const theirs = await (await sluice.tenant()).run();
    const tenant = await sluice.tenant();
    const claims = { sub: 'agent', roles: ['agent'], tenant: tenant.id, run: theirs.id };
    const { token } = await sluice.groundOf('gateway').bus.call('identity.sign', { claims, lifetimeMs: 60_000 });
    expect(await watch(tenant, () => apiOf(sluice, token).call('shop.refund'))).toMatchObject(
      deniedBy(2, 404, 'not_found'),
    );
  });
});

test('arguments that do not fit the schema are refused between 2 and 3, uncoerced, and leave no trace', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  expect(await watch(tenant, () => run.call('shop.refund', { amount: '5' }))).toMatchObject({
    status: 400,
    body: { code: 'invalid_arguments', errors: [{ path: ['args', 'amount'], message: 'must be a number' }] },
    ran: [1, 2],
    sent: 0,
    evidence: [],
  });
});

test('3 budget: a limit with no room', async () => {
  const tenant = await sluice.tenant({ limits: [{ id: 'pace', per: 'tenant', window: '1h', max: 1 }] });
  const run = await tenant.run();
  await ok(run.call('shop.refund'));
  const seen = await watch(tenant, () => run.call('shop.refund'));
  expect(seen).toMatchObject(deniedBy(3, 429, 'limit_exceeded', { rule: 'pace' }));
  expect(Number(seen.headers.get('retry-after'))).toBeGreaterThan(3500);
});

describe('4 policy', () => {
  test('a deny rule, named with its version and a reason', async () => {
    const tenant = await sluice.tenant({
      rules: [{ allow: '*' }, { id: 'huge', deny: 'shop.refund', when: { 'args.amount': { gt: 100 } } }],
    });
    const run = await tenant.run();
    const seen = await watch(tenant, () => run.call('shop.refund', { amount: 101 }));
    expect(seen).toMatchObject(deniedBy(4, 403, 'policy_denied', { rule: 'huge', covenantVersion: 1 }));
    expect(seen.body.detail).toContain('args.amount is more than 100');
  });

  test('no answer from the policy service', async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run();
    const seen = await watch(tenant, async () => {
      await sluice.stop('policy');
      return run.call('shop.refund').finally(() => sluice.start('policy'));
    });
    expect(seen).toMatchObject(deniedBy(4, 503, 'policy_unavailable'));
  });
});

describe('5 approval', () => {
  test('a call that needs a person passes all seven, and is parked rather than sent', async () => {
    const tenant = await sluice.tenant({ rules: [{ id: 'careful', ask: '*' }] });
    const run = await tenant.run();
    expect(await watch(tenant, () => run.call('shop.refund'))).toMatchObject({
      status: 202,
      body: { state: 'AWAITING_APPROVAL', rule: 'careful' },
      ran: [1, 2, 3, 4, 5, 6, 7],
      sent: 0,
      evidence: [{ type: 'effect.parked' }],
    });
  });

  test('a rejection', async () => {
    const tenant = await sluice.tenant({ rules: [{ ask: '*' }] });
    const run = await tenant.run();
    const { approvalId } = await ok(run.call('shop.refund', {}, 'key'));
    const seen = await watch(tenant, async () => {
      await ok(tenant.vote(tenant.operator, approvalId, 'reject'));
      return run.call('shop.refund', {}, 'key');
    });
    expect(seen).toMatchObject({ ...deniedBy(5, 403, 'approval_rejected', { approvalId }), ran: [] });
  });

  test('an approval for another hash, because the tool now leads elsewhere', async () => {
    const tenant = await sluice.tenant({ rules: [{ ask: '*' }] });
    const run = await tenant.run();
    const { approvalId } = await ok(run.call('shop.refund', {}, 'key'));
    await tenant.reapply((file) => Object.assign(file.connectors.shop.tools.refund, { path: '/payouts' }));
    const seen = await watch(tenant, async () => {
      await ok(tenant.vote(tenant.operator, approvalId));
      return run.call('shop.refund', {}, 'key');
    });
    expect(seen).toMatchObject(deniedBy(5, 403, 'approval_void'));
  });
});

describe('6 capability', () => {
  test("a tool outside the run's", async () => {
    const tenant = await sluice.tenant();
    const run = await tenant.run({ tools: ['shop.order'] });
    expect(await watch(tenant, () => run.call('shop.refund'))).toMatchObject(deniedBy(6, 403, 'outside_capability'));
  });

  test('a cancelled run, also for a call that would have asked', async () => {
    const tenant = await sluice.tenant({ rules: [{ ask: '*' }] });
    const run = await tenant.run();
    await ok(run.cancel());
    expect(await watch(tenant, () => run.call('shop.refund'))).toMatchObject(deniedBy(6, 403, 'run_closed'));
  });
});

test('7 idempotency: a key that was used for a different call', async () => {
  const tenant = await sluice.tenant();
  const run = await tenant.run();
  await ok(run.call('shop.refund', { amount: 1 }, 'key'));
  expect(await watch(tenant, () => run.call('shop.refund', { amount: 2 }, 'key'))).toMatchObject(
    deniedBy(7, 422, 'key_reused'),
  );
  expect(await watch(tenant, () => run.call('shop.email', { amount: 1 }, 'key'))).toMatchObject(
    deniedBy(7, 422, 'key_reused'),
  );
});
