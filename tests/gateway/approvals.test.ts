import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useSluice } from '../support/sluice.ts';

const sluice = useSluice();

async function parked({ rule = {}, limits, run: narrowing } = {}) {
  const tenant = await sluice.tenant({ rules: [{ id: 'careful', ask: '*', ...rule }], limits });
  const run = await tenant.run({ request: 'Refund 20 to the customer.', ...narrowing });
  const replay = () => run.call('shop.refund', { amount: 20, to: 'x\u202e@example.com' }, 'key');
  const { id, approvalId } = await ok(replay());
  const settled = () => ok(run.get(`/v1/effects/${id}?wait=20`));
  const vote = (by, decision, reason) => tenant.vote(by, approvalId, decision, reason);
  return { tenant, run, approvalId, replay, settled, vote, approver: await tenant.person('approver') };
}

test('an approver sees the exact call, its origins and the rule that asked', async () => {
  const { run, approvalId, approver, replay } = await parked();
  expect((await replay()).body).toMatchObject({ state: 'AWAITING_APPROVAL', approvalId });
  expect(await run.state()).toBe('AWAITING_APPROVAL');
  expect((await ok(approver.get('/v1/approvals?state=PENDING'))).items).toMatchObject([
    {
      id: approvalId,
      runId: run.id,
      request: 'Refund 20 to the customer.',
      summary: 'shop.refund with amount: 20, to: "x\\u{202e}@example.com"',
      requirements: [{ rule: 'careful', count: 1 }],
      canApprove: true,
      calls: [
        {
          tool: 'shop.refund',
          args: { amount: 20, to: 'x\u202e@example.com' },
          origins: { amount: 'request', to: 'untrusted' },
          state: 'AWAITING_APPROVAL',
        },
      ],
    },
  ]);
});

test('two approvals at once make one effect, and approving again shows what became of it', async () => {
  const { tenant, run, approver, vote, replay, settled } = await parked();
  await Promise.all([ok(vote(approver)), ok(vote(tenant.operator))]);
  await settled();
  expect(await ok(vote(approver))).toMatchObject({
    state: 'APPROVED',
    canApprove: false,
    calls: [{ state: 'SUCCEEDED' }],
  });
  expect(await replay()).toMatchObject({ status: 200, body: { state: 'SUCCEEDED', result: { body: { amount: 20 } } } });
  expect(await vote(approver, 'reject')).toMatchObject({ status: 409, body: { code: 'already_decided' } });
  expect(tenant.upstream.calls).toHaveLength(1);
  expect(await run.state()).toBe('RUNNING');
});

test('a rejection stands, also after the run has ended, and the agent is told why but not by whom', async () => {
  const { tenant, run, approvalId, approver, vote, replay } = await parked();
  await ok(vote(approver, 'reject', 'Wrong customer.'));
  await ok(run.post(`${run.path}/finish`));
  expect(await vote(approver)).toMatchObject({ status: 409, body: { code: 'already_decided' } });
  expect(await replay()).toMatchObject({ status: 403, body: { control: 5, code: 'approval_rejected' } });
  expect((await ok(run.get(`/v1/approvals/${approvalId}`))).votes).toEqual([
    { decision: 'reject', reason: 'Wrong customer.', at: expect.any(String) },
  ]);
  expect(tenant.upstream.calls).toEqual([]);
});

test('the wrong hash, an unknown approval and a lapsed one get different errors', async () => {
  const { tenant, approvalId, approver, vote, replay, settled } = await parked({ rule: { expiresIn: '1s' } });
  const wrongHash = { approvedSetHash: '0'.repeat(64) };
  expect(await approver.post(`/v1/approvals/${approvalId}/approve`, wrongHash)).toMatchObject({
    status: 409,
    body: { code: 'hash_mismatch' },
  });
  expect(await approver.post('/v1/approvals/apr_none/approve', wrongHash)).toMatchObject({ status: 404 });
  expect(await settled()).toMatchObject({ state: 'DENIED', denial: { code: 'approval_lapsed' } });
  expect(await vote(approver)).toMatchObject({ status: 409, body: { code: 'too_late' } });
  expect(await replay()).toMatchObject({ status: 403, body: { control: 5, code: 'approval_lapsed' } });
  expect(await tenant.events('approval.')).toMatchObject([{ type: 'approval.lapsed' }]);
});

test('a call parked before a restart runs once after it', async () => {
  const { tenant, approver, vote, settled } = await parked();
  await sluice.restart('gateway');
  await ok(vote(approver));
  expect((await settled()).state).toBe('SUCCEEDED');
  expect(tenant.upstream.calls).toHaveLength(1);
});

test('a grant is durable work: it waits out a policy outage, and another gateway finishes it', async () => {
  const { tenant, approver, vote, settled } = await parked();
  await sluice.stop('policy');
  const { bus } = await sluice.platform.groundFor('policy');
  await bus.serve({ 'policy.authorize': () => ({ scope: 'tenant' }) });
  expect(await ok(vote(approver))).toMatchObject({ state: 'APPROVED', calls: [{ state: 'AWAITING_APPROVAL' }] });
  await bus.close();
  await sluice.restart('gateway');
  await sluice.start('policy');
  expect((await settled()).state).toBe('SUCCEEDED');
  expect(tenant.upstream.calls).toHaveLength(1);
});

test('a quorum counts distinct people, and can leave out the owner', async () => {
  const { tenant, approver, vote, settled } = await parked({
    rule: { approvers: { roles: ['approver'], count: 2, notOwner: true } },
  });
  expect((await vote(await tenant.person('approver', 'the-owner'))).status).toBe(403);
  expect((await vote(await tenant.person('admin'))).status).toBe(403);
  await ok(vote(approver));
  expect(await ok(vote(await tenant.person('approver')))).toMatchObject({
    state: 'PENDING',
    canApprove: false,
    votes: [{ subject: 'the-approver' }],
  });
  expect(tenant.upstream.calls).toEqual([]);
  await ok(vote(await tenant.person('approver', 'another')));
  await settled();
  expect(await tenant.events('effect.admitted')).toMatchObject([
    { approvers: ['the-approver', 'another'], rule: 'careful' },
  ]);
});

test("a run's own rule adds approvers, and replaces none", async () => {
  const { tenant, approver, vote, settled } = await parked({
    run: { rules: [{ ask: '*', approvers: { roles: ['owner'] } }] },
  });
  expect((await vote(await tenant.person('member'))).status).toBe(403);
  expect((await ok(vote(tenant.owner))).state).toBe('PENDING');
  await ok(vote(approver));
  expect((await settled()).state).toBe('SUCCEEDED');
});

test('a member sees an approval only if it is theirs or asks for them', async () => {
  for (const [roles, seen] of [
    [['member'], 1],
    [['approver'], 0],
  ]) {
    const { tenant, approvalId } = await parked({ rule: { approvers: { roles } } });
    const member = await tenant.person('member');
    expect((await ok(member.get('/v1/approvals'))).items).toHaveLength(seen);
    expect((await member.get(`/v1/approvals/${approvalId}`)).status).toBe(seen ? 200 : 404);
    expect((await ok(tenant.owner.get('/v1/approvals'))).items).toHaveLength(1);
  }
});

test.each([
  ['lifts no limit', (file) => Object.assign(file.covenant, { limits: [{ tool: '*', max: 0 }] }), 3],
  ['overrides no deny', (file) => file.covenant.rules.push({ deny: 'shop.refund' }), 4],
  ['does not meet a stricter rule', (file) => Object.assign(file.covenant.rules[0], { approvers: { count: 2 } }), 5],
  ['brings back no tool', (file) => delete file.connectors.shop.tools.refund, 2],
])('a grant %s that came in meanwhile', async (_name, change, control) => {
  const { tenant, approver, vote, settled, replay } = await parked();
  await tenant.reapply(change);
  await ok(vote(approver));
  expect(await settled()).toMatchObject({ state: 'DENIED', denial: { control } });
  expect((await replay()).body.control).toBe(control);
  expect(tenant.upstream.calls).toEqual([]);
});

test('a cancel lapses what is pending', async () => {
  const { tenant, run, approvalId, approver, vote } = await parked();
  expect((await ok(run.cancel())).state).toBe('CANCELLED');
  expect((await ok(approver.get(`/v1/approvals/${approvalId}`))).state).toBe('LAPSED');
  expect((await vote(approver)).status).toBe(409);
  expect(tenant.upstream.calls).toEqual([]);
});

test('a vote falls with the token that cast it, and cannot be turned round', async () => {
  const { tenant, approver, vote, settled } = await parked({ rule: { approvers: { count: 2 } } });
  await ok(vote(approver));
  expect((await vote(approver, 'reject')).status).toBe(409);
  await ok(tenant.operator.post('/v1/tokens/revoke', { subject: 'the-approver' }));
  expect(await ok(vote(await tenant.person('approver', 'second')))).toMatchObject({
    state: 'PENDING',
    votes: [{ subject: 'second' }],
  });
  await ok(vote(await tenant.person('approver', 'third')));
  await settled();
  expect(await tenant.events('effect.admitted')).toMatchObject([{ approvers: ['second', 'third'] }]);
});

test('a grant waits for a window that is about to reopen', async () => {
  const { tenant, run, approver, vote, settled } = await parked({
    rule: { ask: 'shop.refund' },
    limits: [{ window: '1s', max: 1 }],
  });
  await tenant.reapply((file) => file.covenant.rules.push({ allow: 'shop.email' }));
  await ok(run.call('shop.email'));
  await ok(vote(approver));
  expect((await settled()).state).toBe('SUCCEEDED');
});

test("a child's agent does not learn the root's request from an approval", async () => {
  const { run } = await parked();
  const child = await run.child({ request: 'Just this part.' });
  const { approvalId } = await ok(child.call('shop.email'));
  expect((await ok(child.get(`/v1/approvals/${approvalId}`))).request).toBe('Just this part.');
});
