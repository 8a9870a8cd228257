import { describe, expect, test } from 'vitest';
import { noticeLimits } from '#contracts/notices';
import { ok } from '../../support/api.ts';
import { PUSH_ORIGIN } from '../push-service.ts';
import { eventually } from '../support.ts';

export function pushTests(sluice, subscribe) {
  const PATH = '/v1/push/subscriptions';

  const open = (approvers) => sluice.tenant({ rules: [{ id: 'refunds', ask: 'shop.refund', approvers }] });
  const ask = async (tenant) => ok((await tenant.run()).call('shop.refund', { to: 'ann@example.com' }));
  const listed = async (person) => (await ok(person.get(PATH))).items;
  const dueIn = ({ id }) => sluice.sql(`select id from gateway.due where tenant = $1 and id like 'notice/%'`, [id]);
  const allTold = (tenant) => eventually(async () => (await dueIn(tenant)).length === 0);

  describe('a push', () => {
    test('goes to those who may vote, through the gate, signed and encrypted, and says little', async () => {
      const tenant = await open({ roles: ['approver'], notOwner: true });
      const people = [['approver'], ['approver', 'the-owner'], ['admin'], ['auditor'], ['member']];
      const [voter, ...others] = await Promise.all(people.map(async (who) => subscribe(await tenant.person(...who))));
      const { approvalId } = await ask(tenant);
      await allTold(tenant);

      const { expiresAt } = await ok(tenant.operator.get(`/v1/approvals/${approvalId}`));
      const words = { title: 'Approval needed', body: 'shop.refund is waiting for your decision.' };
      expect(voter.notices).toEqual([{ type: 'approval', tenant: tenant.id, approvalId, ...words, expiresAt }]);
      expect(voter.tries).toMatchObject([{ 'content-encoding': 'aes128gcm', ttl: expect.stringMatching(/^86\d{3}$/) }]);
      expect(others.flatMap(({ tries }) => tries)).toEqual([]);

      const sent = (await tenant.events('effect.')).filter(({ tool }) => tool === 'push.$send');
      expect(sent).toMatchObject([{ type: 'effect.admitted' }, { type: 'effect.settled', state: 'SUCCEEDED' }]);
      const { text } = await tenant.operator.get('/v1/evidence/export?disclose=true');
      const { endpoint, keys } = voter.subscription;
      for (const secret of [endpoint.split('/').at(-1), keys.auth, 'what the service said'])
        expect(text).not.toContain(secret);
      expect((await (await tenant.run()).call('push.$send')).body.code).toBe('unknown_tool');
    });

    test('is sent once, though gateways race for the work and do it again', async () => {
      const tenant = await open();
      await sluice.secondGateway();
      let answer;
      const held = new Promise((resolve) => {
        answer = resolve;
      });
      const browser = await subscribe(await tenant.person('approver'), { answers: [held] });
      const { approvalId } = await ask(tenant);
      // As if the gateway that had the work had died, first during the call and then after it.
      const lapse = async () => {
        const id = `notice/${approvalId}`;
        await sluice.sql(
          `with moved as (update gateway.tenants set revision = revision + 1 where tenant = $1)
         insert into gateway.due (tenant, id, doc) values ($1, $2, $3) on conflict (tenant, id) do update set doc = $3`,
          [tenant.id, id, { id, at: 0 }],
        );
      };
      await eventually(() => browser.tries.length > 0);
      await lapse();
      answer(201);
      await allTold(tenant);
      await sluice.restart('gateway');
      await lapse();
      await allTold(tenant);
      expect([browser.tries.length, browser.notices.length]).toEqual([1, 1]);
    });

    test('is tried again after a passing failure, and never to a subscription that is gone or leads inside', async () => {
      const tenant = await open();
      const approver = await tenant.person('approver');
      const [busy, refusing, ...gone] = await Promise.all(
        [503, 400, 404, 410].map((status) => subscribe(approver, { answers: [status] })),
      );
      const inside = await subscribe(approver, { origin: 'https://inside.example.com' });
      await ask(tenant);
      await eventually(() => busy.notices.length > 0);
      expect([busy, refusing, ...gone, inside].map(({ tries }) => tries.length)).toEqual([2, 1, 1, 1, 0]);
      expect(await listed(approver)).toHaveLength(3);
      const { items } = await ok(tenant.operator.get('/v1/effects'));
      const errors = await Promise.all(items.map(async ({ id }) => (await tenant.effect(id)).error?.message));
      expect(errors).toContainEqual(expect.stringContaining('inside.example.com has an address in the loopback range'));
    });

    test('does not reach a person who was revoked, demoted or erased', async () => {
      const tenant = await open();
      const { operator } = tenant;
      await ok(operator.post('/v1/people', { subject: 'demoted', roles: ['approver'] }));
      const names = ['kept', 'revoked', 'demoted', 'erased'];
      const [kept, ...fallen] = await Promise.all(
        names.map(async (name) => subscribe(await tenant.person('approver', name))),
      );
      await ok(operator.post('/v1/tokens/revoke', { subject: 'revoked' }));
      await ok(operator.put('/v1/people/demoted', { roles: ['member'] }));
      await ok(operator.post('/v1/erasures', { owner: 'erased' }));
      await ask(tenant);
      await allTold(tenant);
      expect([kept, ...fallen].map(({ tries }) => tries.length)).toEqual([1, 0, 0, 0]);
      expect(await sluice.sql('select id from gateway.recipients where tenant = $1', [tenant.id])).toEqual([
        { id: 'kept' },
      ]);
    });

    test('costs a tenant with no subscriptions nothing, and one run cannot send many', async () => {
      const tenant = await open();
      const approver = await tenant.person('approver');
      await ok(approver.request('DELETE', `${PATH}/${(await subscribe(approver)).view.id}`));
      await ask(tenant);
      expect(await dueIn(tenant)).toEqual([]);

      const [browser, run] = await Promise.all([subscribe(approver), tenant.run()]);
      await Promise.all(Array.from({ length: 20 }, (_, amount) => ok(run.call('shop.refund', { amount }))));
      await allTold(tenant);
      expect(browser.notices).toHaveLength(noticeLimits.waitingPerRun);
    });
  });

  test("a subscription is checked, is its person's own, and moves with the browser", async () => {
    const tenant = await open();
    const [ann, bob] = await Promise.all(['ann', 'bob'].map((name) => tenant.person('approver', name)));
    const { subscription, view } = await subscribe(ann);
    for (const endpoint of ['http://push.example.com/x', 'https://localhost/x', 'https://a:b@push.example.com/', 'x']) {
      expect((await ann.post(PATH, { ...subscription, endpoint })).body.errors[0].path).toEqual(['endpoint']);
    }
    const offCurve = { ...subscription, keys: { ...subscription.keys, p256dh: `B${'A'.repeat(86)}` } };
    expect((await ann.post(PATH, offCurve)).body.detail).toBe('keys.p256dh is not a point on P-256.');
    expect((await (await tenant.run()).post(PATH, subscription)).status).toBe(403);

    expect(await ok(ann.post(PATH, subscription))).toMatchObject({ id: view.id, addedAt: view.addedAt });
    expect(await listed(ann)).toMatchObject([{ service: new URL(PUSH_ORIGIN).host }]);
    expect((await bob.request('DELETE', `${PATH}/${view.id}`)).status).toBe(404);
    await ok(bob.post(PATH, subscription));
    expect(await listed(ann)).toEqual([]);

    for (let added = 0; added < noticeLimits.addressesPerPerson; added++) await subscribe(bob);
    const ids = (await listed(bob)).map(({ id }) => id);
    expect(ids).toHaveLength(noticeLimits.addressesPerPerson);
    expect(ids).not.toContain(view.id);
  });
}
