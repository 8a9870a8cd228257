import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startMesh } from '../../scripts/mesh.ts';
import { apiOf, createTenant, ok } from '../support/api.ts';

const exported = [];
const collector = createServer(async (request, response) => {
  exported.push(await json(request));
  response.end('{}');
});
let mesh, server;

beforeAll(async () => {
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  mesh = await startMesh({
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '100',
      OTEL_METRIC_EXPORT_INTERVAL: '500',
      OTEL_METRIC_EXPORT_TIMEOUT: '500',
      SLUICE_LOG: 'trace',
    },
  });
  server = { url: mesh.gatewayUrls[0], operatorToken: mesh.operatorToken };
});
afterAll(async () => {
  await mesh.stop();
  collector.close();
});

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

function spansOf(traceId) {
  const spans = exported.flatMap(({ resourceSpans = [] }) =>
    resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans.flatMap((scope) =>
        scope.spans.map((span) => ({ ...span, service: attributesOf(resource)['service.name'] })),
      ),
    ),
  );
  return spans.filter((span) => span.traceId === traceId);
}

/** Each span as the path that leads to it. */
function pathsOf(traceId) {
  const spans = spansOf(traceId);
  const pathOf = (span) => {
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
    return `${parent ? `${pathOf(parent)} > ` : ''}${span.service}: ${span.name}`;
  };
  return [...new Set(spans.map(pathOf))].sort();
}

function pointsOf(name) {
  const metrics = exported.flatMap(({ resourceMetrics = [] }) =>
    resourceMetrics.flatMap(({ scopeMetrics }) => scopeMetrics.flatMap((scope) => scope.metrics)),
  );
  const { sum, histogram } = metrics.findLast((metric) => metric.name === name) ?? {};
  return (sum ?? histogram)?.dataPoints.map((point) => ({
    ...attributesOf(point),
    value: Number(point.asDouble ?? point.count),
  }));
}

test('one trace runs from ingress through each control and the bus to the executor, and nothing exported holds a payload', async () => {
  const tenant = await createTenant(server, { rules: [{ allow: 'shop.refund' }] });
  await tenant.reapply((file) => Object.assign(file.connectors.shop, { headers: { 'X-Key': '${secret:key}' } }));
  await ok(tenant.operator.put('/v1/secrets/key', { value: 'canary-secret' }));
  const run = await tenant.run({ request: 'canary-request' });
  const propose = (tool, traceId, args = { to: 'canary-argument' }) =>
    run.post(
      '/v1/effects',
      { tool, args },
      { 'idempotency-key': traceId, traceparent: `00-${traceId}-${'1'.repeat(16)}-01` },
    );
  const [admitted, denied, malformed] = ['a', 'b', 'c'].map((digit) => digit.repeat(32));
  await Promise.all([
    ok(propose('shop.refund', admitted)),
    propose('shop.email', denied),
    propose('shop.refund', malformed, { amount: 'canary' }),
  ]);
  await apiOf(server, 'canary-token').get('/v1/agent-runs');

  const root = 'gateway: proposeEffect';
  const controls = ['authentication', 'tenant', 'budget', 'policy', 'approval', 'capability', 'idempotency'].map(
    (name, index) => `${root} > gateway: control ${index + 1} ${name}`,
  );
  const across = (service, call) => [`${root} > gateway: ${call}`, `${root} > gateway: ${call} > ${service}: ${call}`];
  await expect
    .poll(() => pathsOf(admitted))
    .toEqual([root, ...controls, ...across('executor', 'executor.dispatch'), ...across('policy', 'policy.decide')]);
  await expect
    .poll(() => pathsOf(denied))
    .toEqual([root, ...controls.slice(0, 4), ...across('policy', 'policy.decide')]);
  expect(attributesOf(spansOf(denied).find(({ name }) => name === 'control 4 policy'))).toMatchObject({
    'sluice.code': 'policy_denied',
  });

  const ours = { 'sluice.tenant': tenant.id };
  await expect
    .poll(() =>
      [
        'gate.verdicts',
        'effect.outcomes',
        'lane.depth',
        'effect.in_flight',
        'token.refusals',
        'operation.duration',
      ].map((name) => pointsOf(`sluice.${name}`)),
    )
    .toEqual([
      expect.arrayContaining([
        { ...ours, 'sluice.verdict': 'admitted', value: 1 },
        { ...ours, 'sluice.verdict': 'denied', 'sluice.control': 4, 'sluice.code': 'policy_denied', value: 1 },
      ]),
      [{ ...ours, 'sluice.state': 'SUCCEEDED', value: 1 }],
      [{ ...ours, value: 0 }],
      [{ ...ours, value: 0 }],
      [{ value: 1 }],
      expect.arrayContaining([{ 'sluice.operation': 'proposeEffect', 'sluice.code': 'invalid_arguments', value: 1 }]),
    ]);

  const logs = mesh.replicas.map(({ log }) => log).join('\n');
  expect(logs).toMatch(new RegExp(`"traceId":"${admitted}".*"operation":"proposeEffect"`));
  for (const secret of ['canary', run.token.split('.')[2]]) {
    expect(logs + JSON.stringify(exported)).not.toContain(secret);
  }
});
