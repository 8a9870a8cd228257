import { describe, expect, test } from 'vitest';
import { MAX_STOPS } from '#contracts/stops';
import { Story } from '../../../services/evidence/verify/story/story.ts';
import { ok } from '../../support/api.ts';
import { eventually } from '../support.ts';

export function stopTests(sluice) {
  const stop = (by, kind, name, reason) => ok(by.post('/v1/stops', { kind, name, reason }));
  const lift = (by, { id }) => by.request('DELETE', `/v1/stops/${id}`);
  const denied = { status: 403, body: { code: 'stopped', control: 2 } };

  describe('a stop', () => {
    test('of the tenant holds on every gateway with all else down, aborts reads, and lets a write finish', async () => {
      const tenant = await sluice.tenant({ tools: { email: { path: '/emails', idempotent: true } } });
      const [admin, run, second] = await Promise.all([tenant.person('admin'), tenant.run(), sluice.secondGateway()]);
      await ok(run.at(second).call('shop.refund', {}, 'before'));
      const release = tenant.upstream.hold();
      const [read, write] = ['shop.order', 'shop.email'].map((tool) => run.at(second).call(tool));
      await eventually(() => tenant.upstream.calls.length === 3);

      await sluice.stop('policy', 'identity', 'evidence');
      const added = await stop(admin, 'tenant');
      const refused = await run.at(second).call('shop.refund');
      expect(refused).toMatchObject(denied);
      expect(refused.body.detail).toContain(`An admin can lift that: sluice lift ${added.id}`);
      expect((await ok(read)).error.code).toBe('aborted');
      // Without the stop, an idempotent call that ends in doubt is sent again.
      release({ status: 503 });
      expect((await ok(write)).state).toBe('UNKNOWN');
      expect((await ok(run.call('shop.refund', {}, 'before'))).state).toBe('SUCCEEDED');
      expect(tenant.upstream.calls).toHaveLength(3);
      expect((await ok(admin.get('/v1/stops'))).items).toEqual([added]);

      await Promise.all(['policy', 'identity', 'evidence'].map(sluice.start));
      expect(await tenant.owner.post('/v1/agent-runs', { request: 'More.' })).toMatchObject(denied);
      await ok(lift(admin, added));
      tenant.upstream.answer = async () => {};
      expect((await ok(run.at(second).call('shop.refund'))).state).toBe('SUCCEEDED');
      expect((await tenant.events('stop.')).map(({ type, actor }) => [type, actor])).toEqual([
        ['stop.added', 'the-admin'],
        ['stop.lifted', 'the-admin'],
      ]);
    });

    test('admits nothing after it is acknowledged, however many calls race it', async () => {
      const tenant = await sluice.tenant();
      const [run, second] = await Promise.all([tenant.run(), sluice.secondGateway()]);
      const racing = [run, run.at(second)].flatMap((agent) =>
        Array.from({ length: 4 }, async () => {
          while ((await agent.call('shop.refund')).status === 200);
        }),
      );
      await eventually(() => tenant.upstream.calls.length > 20);
      await stop(tenant.operator, 'tool', 'shop.ref*');
      await Promise.all(racing);
      const events = await tenant.events();
      const { seq } = events.find(({ type }) => type === 'stop.added');
      expect(events.filter((event) => event.type === 'effect.admitted' && event.seq > seq)).toEqual([]);
      expect((await ok(run.call('shop.order'))).state).toBe('SUCCEEDED');
    });

    test('keeps a parked call from being approved until it is lifted', async () => {
      const tenant = await sluice.tenant({ rules: [{ id: 'refunds', ask: 'shop.refund' }] });
      const [approver, run] = await Promise.all([tenant.person('approver'), tenant.run()]);
      const [kept, unwanted] = await Promise.all([1, 2].map((amount) => ok(run.call('shop.refund', { amount }))));
      const added = await stop(tenant.operator, 'tool', 'shop.refund');
      expect(await tenant.vote(approver, kept.approvalId)).toMatchObject(denied);
      await ok(tenant.vote(approver, unwanted.approvalId, 'reject'));
      await ok(lift(tenant.operator, added));
      expect((await ok(tenant.vote(approver, kept.approvalId))).calls).toMatchObject([{ state: 'SUCCEEDED' }]);

      // The verifier would have objected, had the call been admitted under the stop.
      const story = new Story('ledger');
      const unlifted = (await tenant.events()).filter(({ type }) => type !== 'stop.lifted');
      expect(() => unlifted.map((event) => story.tell(event))).toThrow(`while the stop ${added.id} covers shop.refund`);
    });

    test("of an account covers its runs' children, and nobody else", async () => {
      const tenant = await sluice.tenant();
      const [bot, other] = await Promise.all(['bot', 'other'].map((name) => tenant.person('agent', name)));
      const { runId } = await ok(bot.call('shop.order'));
      const { token } = await ok(bot.post(`/v1/agent-runs/${runId}/children`, {}));
      expect(await stop(tenant.operator, 'account', 'bot')).not.toHaveProperty('warning');
      expect(await bot.call('shop.order')).toMatchObject(denied);
      const asChild = { authorization: `Bearer ${token}`, 'idempotency-key': 'k' };
      expect(await bot.post('/v1/effects', { tool: 'shop.order' }, asChild)).toMatchObject(denied);
      await ok(other.call('shop.order'));
    });

    test('of a hosted workflow or agent fails its open runs at their next call, and opens no more', async () => {
      const steps = [
        { id: 'first', tool: 'shop.refund', args: {} },
        { id: 'then', tool: 'shop.email', args: {}, after: ['first'] },
      ];
      const models = { main: { protocol: 'openai', baseUrl: 'https://models.example.com/v1', model: 'unused' } };
      const agents = { support: { model: 'main', instructions: 'Help.' } };
      const tenant = await sluice.tenant({ file: { models, agents, workflows: { pay: { steps }, other: { steps } } } });
      const open = (body) => tenant.owner.post('/v1/agent-runs', body);
      const release = tenant.upstream.hold();
      const runs = await Promise.all(['pay', 'other'].map((workflow) => ok(open({ workflow }))));
      await eventually(() => tenant.upstream.calls.length === 2);
      await stop(tenant.operator, 'workflow', 'pay');
      await stop(tenant.operator, 'agent', 'support');
      release();

      const [pay, other] = await eventually(async () => {
        const views = await Promise.all(runs.map(({ id }) => ok(tenant.owner.get(`/v1/agent-runs/${id}`))));
        return views.every(({ sealedAt }) => sealedAt) && views;
      });
      expect(pay).toMatchObject({ state: 'FAILED', failure: expect.stringContaining('stopped the workflow pay') });
      expect(other.state).toBe('COMPLETED');
      expect(await open({ workflow: 'pay' })).toMatchObject(denied);
      expect(await open({ agent: 'support', request: 'Hello.' })).toMatchObject(denied);
    });

    test("is an admin's to add and lift, warns of a misspelt name, and is not the operator's suspension", async () => {
      const tenant = await sluice.tenant();
      const [admin, approver, run] = await Promise.all([
        tenant.person('admin'),
        tenant.person('approver'),
        tenant.run(),
      ]);
      const { warning, ...typo } = await stop(admin, 'agent', 'suport', 'It loops.');
      expect(warning).toContain('no agent suport');
      expect((await stop(admin, 'agent', 'suport')).id).toBe(typo.id);
      for (const by of [approver, tenant.owner, run]) {
        expect((await by.post('/v1/stops', { kind: 'tenant' })).status).toBe(403);
        expect((await lift(by, typo)).status).toBe(403);
      }
      expect((await ok(approver.get('/v1/stops'))).items).toEqual([{ ...typo, addedBy: undefined, reason: undefined }]);
      for (const body of [{ kind: 'tool' }, { kind: 'tool', name: 'a b' }, { kind: 'tenant', name: 'x' }]) {
        expect((await admin.post('/v1/stops', body)).body.errors[0].path).toEqual(['name']);
      }

      await Promise.all(Array.from({ length: MAX_STOPS - 1 }, (_, at) => stop(admin, 'tool', `gone.${at}`)));
      expect((await admin.post('/v1/stops', { kind: 'tool', name: 'shop.*' })).status).toBe(409);
      await ok(tenant.operator.post(`/v1/tenants/${tenant.id}/suspend`));
      await ok(lift(admin, await stop(admin, 'tenant')));
      expect((await run.call('shop.order')).body.code).toBe('tenant_suspended');
    });
  });
}
