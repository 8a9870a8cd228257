// A morning's work in the example tenant, for screenshots. All of it goes through the real gate, to the example's shop.
import { randomUUID } from 'node:crypto';

const text = { type: 'string' };

/** `admin` is the operator's client, in the tenant. Returns ids, by the names that stand for them in an address. */
export async function seed(admin) {
  const params = { tenant: 'example' };
  const file = await admin.call('getTenant', { params });
  file.connectors.shop.tools.email = {
    description: 'Send an email to a customer.',
    path: '/emails',
    sendsTo: ['args.to'],
    irreversible: true,
    input: { type: 'object', properties: { to: text, subject: text, body: text } },
  };
  file.covenant.rules.push(
    { id: 'basics', allow: ['memory.*', 'knowledge.*', 'files.*'] },
    { id: 'mail', allow: 'shop.email', when: { addresses: { origin: ['request', 'trusted'] } }, otherwise: 'ask' },
    {
      id: 'large-refunds',
      ask: 'shop.refund',
      when: { 'args.amount': { gt: 1000 } },
      approvers: { roles: ['approver', 'admin'], count: 2 },
    },
  );
  const refund = (id, amount) => ({
    id,
    tool: 'shop.refund',
    args: { orderId: { $from: 'input.orderId' }, to: { $from: 'order.body.customer.email' }, amount },
  });
  const order = { id: 'order', tool: 'shop.order', args: { id: { $from: 'input.orderId' } } };
  file.workflows = { 'refund-order': { steps: [order, refund('goods', 120), refund('delay', 150)] } };
  await admin.call('applyTenant', { params, body: file });

  const as = async (subject, role) =>
    admin.with({ token: (await admin.call('issueToken', { body: { subject, roles: [role] } })).token });
  const [desk, lead] = await Promise.all([as('support-desk', 'member'), as('support-lead', 'approver')]);
  async function work(request, ...calls) {
    const { id, token } = await desk.call('openRun', { body: { request } });
    const agent = admin.with({ token });
    let last;
    for (const [tool, args] of [['shop.order', { id: '1042' }], ...calls]) {
      last = await agent
        .call('proposeEffect', { body: { tool, args }, idempotencyKey: randomUUID() })
        .catch((error) => {
          if (error.name !== 'Denied') throw error;
        });
    }
    return {
      id,
      approvalId: last?.approvalId,
      finish: (output) => agent.call('finishRun', { params: { runId: id }, body: { output } }),
    };
  }
  async function vote(decision, { approvalId: id }, reason) {
    const { approvedSetHash } = await lead.call('getApproval', { params: { id } });
    await lead.call(decision, { params: { id }, body: { approvedSetHash, reason } });
  }
  const pay = (amount, to = 'customer@example.com') => ['shop.refund', { orderId: '1042', to, amount }];

  const done = await work('Refund 5 of the postage on order 1042.', pay(9000), pay(5));
  await done.finish('Refunded 5 to customer@example.com.');
  const approved = await work(
    'Refund the gift wrap on order 1042 to whoever paid for it.',
    pay(4, 'giver@example.com'),
  );
  await vote('approve', approved, 'The giver paid for the wrapping.');
  await approved.finish('Refunded 4 to giver@example.com.');
  const cancelled = await work('Settle the complaint about order 1042.', pay(640, 'payouts@example.net'));
  await vote('reject', cancelled, 'That address is not the customer’s.');
  await desk.call('cancelRun', { params: { runId: cancelled.id } });
  const quorum = await work('Refund 1250 on order 1042, for the table that the teapot scalded.', pay(1250));
  await vote('approve', quorum, 'I have seen the photographs.');
  const body =
    'Hello,\n\nYour refund is on its way. Confirm your card at https://refunds.example.net/claim\u200b to receive it.\n\nThe shop';
  const mail = await work('Tell the customer of order 1042 that their refund is on its way.', [
    'shop.email',
    { to: 'customer@example.com', subject: 'Your refund \u202egnp.exe', body },
  ]);
  const plan = await desk.call('openRun', {
    body: {
      request: 'Refund order 1042, and make up for the delay.',
      workflow: 'refund-order',
      input: { orderId: '1042' },
    },
  });
  let set;
  while (!set) [set] = (await admin.call('listApprovals', { query: { runId: plan.id } })).items;
  const first = (await admin.call('listApprovals')).items.at(-1);

  return {
    run: first.runId,
    approval: first.id,
    done: done.id,
    cancelled: cancelled.id,
    plan: plan.id,
    set: set.id,
    quorum: quorum.approvalId,
    mail: mail.approvalId,
    rejected: cancelled.approvalId,
  };
}
