import { expect, test } from 'vitest';
import { ok } from '../support/api.ts';
import { useProvider } from '../support/providers/use.ts';
import { useSluice } from '../support/sluice.ts';
import { dispatchLive, resultOf, text, user, withModel } from './support.ts';

const sluice = useSluice({ worker: false });

const mask = { builtIn: ['email', 'phone', 'card', 'iban'], patterns: { staff: 'EMP-\\d{6}', slow: '(x+x+)+y' } };
const PLACEHOLDER = /([A-Z]+)_[0-9a-f]{10}/g;
const echo = ({ last }) => last?.text;
const setUp = (script, options) => withModel(sluice, script, { file: { mask }, ...options });

test('personal data is masked whole, other numbers are left, and the answer has the values back', async () => {
  const { provider, generate } = await setUp(echo);
  const cases = [
    ["Write to 'o'brien+x@mail.example.co.uk'.", "Write to 'EMAIL'."],
    ['请联系josé@exämple.com谢谢', '请联系EMAIL谢谢'],
    ['+44 (0)20 7946 0958, (415) 555-2671, 020 7946 0958 or 01 23 45 67 89.', 'PHONE, PHONE, PHONE or PHONE.'],
    ['Order 2024 4111 1111 1111 1111 12/28, 378282246310005', 'Order 2024 CARD 12/28, CARD'],
    ['BE68 5390 0754 7034 BIC X, GB82WEST12345698765432', 'IBAN BIC X, IBAN'],
    ['EMP-123456 and EMP-654321@example.com', 'STAFF and EMAIL'],
    ['4111111111111112 at 1800000000000 on 2024-01-02 10:30, 192.168.100.1001, GB00WEST12345698765432, a@b'],
    ['x'.repeat(200_000)],
  ];
  for (const [prompt, masked = prompt] of cases) {
    expect((await generate({ prompt })).result.text).toBe(prompt);
    expect(provider.requests.at(-1).last.text.replace(PLACEHOLDER, '$1')).toBe(masked);
  }
});

test('a model can act on a masked value, under the same placeholder at every turn', async () => {
  const record = '{"note":"Mail\\njos\\u00e9@example.com","card":4111111111111111}';
  const { provider, generate } = await setUp(({ last }) => {
    const [to, card] = last.text.match(PLACEHOLDER);
    return { calls: [{ name: 'pay', input: { to, card } }] };
  });
  const earlier = { type: 'tool-call', id: 'a', name: 'find', input: '{"card":4111111111111111,"n":1}' };
  const messages = [
    user('Pay josé@example.com.'),
    { role: 'assistant', content: [earlier] },
    { role: 'tool', content: [resultOf(earlier, text(record))] },
  ];
  const { result } = await generate({ system: 'For josé@example.com.', messages });
  expect(JSON.parse(result.content[0].input)).toEqual({ to: 'josé@example.com', card: '4111111111111111' });
  await generate({ messages });

  const [first, second] = provider.requests;
  expect(JSON.stringify(first.body)).not.toMatch(/example|4111111/);
  expect(new Set(JSON.stringify(first.body).match(PLACEHOLDER)).size).toBe(2);
  expect(first.messages[1].calls[0].input).toEqual({ card: expect.stringMatching(/^CARD_/), n: 1 });
  expect(second.messages).toEqual(first.messages);
});

test('a caller cannot unmask what it did not send, a local model sees everything, and embeddings are masked', async () => {
  const near = await useProvider(echo);
  const { provider, run, generate } = await setUp(echo, { models: { near: near.model({ local: true }) } });
  await generate({ prompt: 'ada@example.com' });
  const placeholder = provider.requests[0].last.text;
  const prompt = `${placeholder} bob@example.com`;
  expect((await generate({ prompt })).result.text).toBe(prompt);

  await generate({ model: 'near', prompt: 'ada@example.com' });
  expect(near.requests[0].last.text).toBe('ada@example.com');
  await ok(run.call('model.embed', { model: 'main', texts: ['ada@example.com'] }));
  expect(provider.requests[2].texts).toEqual([placeholder]);

  const stranger = await setUp(echo);
  await stranger.generate({ prompt: 'ada@example.com' });
  expect(stranger.provider.requests[0].last.text).not.toBe(placeholder);
});

test('what is approved is what is sent, and the values come back after a restart', async () => {
  const { provider, tenant, generate } = await setUp(echo, { rules: [{ id: 'models', ask: 'model.*' }] });
  const call = () => generate({ prompt: 'Hi ada@example.com' }, 'key');
  const { approvalId } = await call();
  await sluice.restart('gateway');
  const { calls } = await ok(tenant.operator.get(`/v1/approvals/${approvalId}`));
  await ok(tenant.vote(await tenant.person('approver'), approvalId));
  await expect.poll(async () => (await call()).result?.text, { timeout: 20_000 }).toBe('Hi ada@example.com');
  expect(calls[0].args.prompt).toMatch(/^Hi EMAIL_/);
  expect(provider.requests).toMatchObject([{ system: calls[0].args.system, last: { text: calls[0].args.prompt } }]);
});

test('live text has the values back, even when a placeholder arrives in pieces', async () => {
  const { tenant } = await setUp({ text: ['To EMAIL_01', 60, '23456789', 60, ' or E'] });
  const masked = { EMAIL_0123456789: 'ada@example.com' };
  const { outcome, shown } = await dispatchLive(sluice, tenant, { prompt: 'Go.' }, { masked });
  await outcome;
  expect(shown()).toBe('To ada@example.com or E');
});

test('a bad pattern is refused by its place, and a call with too much to mask is not sent', async () => {
  const { provider, tenant, generate } = await setUp(echo);
  for (const bad of ['(a', '(?<=a)b', 'a*']) {
    const file = { ...tenant.file, mask: { patterns: { bad } } };
    const { body } = await tenant.operator.put(`/v1/tenants/${tenant.id}`, file);
    expect(body.errors).toMatchObject([{ path: ['mask', 'patterns', 'bad'] }]);
  }
  const prompt = Array.from({ length: 10_001 }, (_, at) => `a${at}@example.com`).join(' ');
  expect((await generate({ prompt })).code).toBe('too_large');
  expect(provider.requests).toEqual([]);
});

test("a template's models and masks hold for its tenants, which can only mask more", async () => {
  const provider = await useProvider(echo);
  const base = await sluice.tenant();
  const template = { template: `of-${base.id}`, models: { main: provider.model() }, mask: { builtIn: ['email'] } };
  await ok(base.operator.put(`/v1/templates/${template.template}`, { ...template, covenant: base.file.covenant }));
  const tenant = await sluice.tenant({
    file: { extends: { template: template.template }, mask: { builtIn: ['phone'] } },
  });
  await ok((await tenant.run()).call('model.generate', { prompt: 'ada@example.com +14155552671' }));
  expect(provider.requests[0].last.text.replace(PLACEHOLDER, '$1')).toBe('EMAIL PHONE');
  const { body } = await tenant.operator.put(`/v1/tenants/${tenant.id}`, { ...tenant.file, models: template.models });
  expect(body.errors).toMatchObject([{ path: ['models'] }]);
});
