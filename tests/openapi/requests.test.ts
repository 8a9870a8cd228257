// What documents and arguments become, with no services running.
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openApiLimits } from '#contracts/connectors/openapi';
import { checkDocument, readDocument } from '#contracts/openapi-document/read';
import { compileToolSchema } from '#infra/tool-schema';
import { DocumentReader } from '../../services/executor/openapi/reader.ts';
import { requestFor } from '../../services/executor/openapi/request.ts';
import { toolsIn } from '../../services/executor/openapi/tools.ts';

const text = { type: 'string' };
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const bodyOf = (schema, type = 'application/json', more = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...more } } },
});

function offer(paths, { schemas, connector, ...more } = {}) {
  const document = checkDocument({ openapi: '3.0.3', paths, components: { schemas }, ...more });
  const { tools, warnings } = JSON.parse(
    JSON.stringify(toolsIn(document, 'api', { baseUrl: 'https://api.test/v1', ...connector })),
  );
  return { tools, warnings, names: tools.map(({ name }) => name) };
}

function tool(operation, { path = '/things', ...options } = {}) {
  const { tools, warnings } = offer({ [path]: { post: operation } }, options);
  expect(warnings).toEqual([]);
  const [{ input, target }] = tools;
  const check = compileToolSchema(input, false);
  return {
    input,
    takes: Object.keys(input.properties),
    fits: (args) => check(args, 10_000) === 'fits',
    request: (args) => requestFor(target, JSON.stringify(args)),
  };
}

describe('parameters', () => {
  const values = ['a b', ['a', 'b'], { x: 1, y: 2 }];
  test.for([
    ['path', 'simple', false, '/a%20b', '/a,b', '/x,1,y,2'],
    ['path', 'simple', true, '/a%20b', '/a,b', '/x=1,y=2'],
    ['path', 'label', false, '/.a%20b', '/.a,b', '/.x,1,y,2'],
    ['path', 'label', true, '/.a%20b', '/.a.b', '/.x=1.y=2'],
    ['path', 'matrix', false, '/;p=a%20b', '/;p=a,b', '/;p=x,1,y,2'],
    ['path', 'matrix', true, '/;p=a%20b', '/;p=a;p=b', '/;x=1;y=2'],
    ['query', undefined, undefined, '/?p=a%20b', '/?p=a&p=b', '/?x=1&y=2'],
    ['query', 'form', false, '/?p=a%20b', '/?p=a,b', '/?p=x,1,y,2'],
    ['query', 'spaceDelimited', undefined, '/?p=a%20b', '/?p=a%20b', '/?p=x%201%20y%202'],
    ['query', 'pipeDelimited', undefined, '/?p=a%20b', '/?p=a%7Cb', '/?p=x%7C1%7Cy%7C2'],
    ['query', 'deepObject', true, '/?p=a%20b', '/?p%5B0%5D=a&p%5B1%5D=b', '/?p%5Bx%5D=1&p%5By%5D=2'],
  ])('in the %s, with style %s and explode %s', ([place, style, explode, ...expected]) => {
    const { request } = tool(
      { parameters: [{ name: 'p', in: place, style, explode }] },
      { path: place === 'path' ? '/{p}' : '/' },
    );
    expect(values.map((p) => request({ p }).path)).toEqual(expected.map((path) => `/v1${path}`));
  });

  test("a path's optional parts are written without their brackets", () => {
    expect(tool({}, { path: '/groups/{id}/(-/)epics(1)' }).request({ id: 1 }).path).toBe('/v1/groups/1/-/epics(1)');
  });

  test('a value stays in its own place', () => {
    const parameters = [
      { name: 'filter', in: 'query' },
      { name: 'deep', in: 'query', style: 'deepObject' },
      { name: 'ids', in: 'query', explode: false },
      { name: 'where', in: 'query', content: { 'application/json': {} } },
      { name: 'X-Note', in: 'header' },
    ];
    const { request } = tool(
      { parameters },
      { path: '/things/{id}', connector: { baseUrl: 'https://api.test?account=1' } },
    );
    expect(request({ id: 'a/b?c#d', where: { a: ['&'] }, 'X-Note': ['a', 'b'] })).toEqual({
      path: '/things/a%2Fb%3Fc%23d?account=1&where=%7B%22a%22%3A%5B%22%26%22%5D%7D',
      headers: { 'x-note': 'a,b' },
    });
    for (const [args, why] of [
      [{ id: '..' }, 'segment'],
      [{ id: '' }, 'empty'],
      [{ 'X-Note': 'a\r\nb: c' }, 'one line'],
      [{ filter: { access_token: 'x' } }, 'override'],
      [{ filter: { Account: 2 } }, 'override'],
      [{ filter: { ids: 2 } }, 'override'],
      [{ deep: { 'amount]': 2 } }, 'bracket'],
      [{ ids: ['1,2'] }, 'separates'],
      [{ other: 1 }, 'takes no argument'],
    ]) {
      expect(() => request({ id: 'a', ...args })).toThrow(why);
    }
  });

  test('a model is offered nothing that says who is calling', () => {
    const headers = [
      'Authorization',
      'Cookie',
      'Host',
      'Idempotency-Key',
      'X_Forwarded_For',
      'X-HTTP-Method-Override',
      'X-Pass',
      'X-Tenant',
      'If-Match',
    ];
    const parameters = [
      ...headers.map((name) => ({ name, in: 'header', required: true })),
      ...['access_token', 'pass', 'page'].map((name) => ({ name, in: 'query' })),
      { name: 'session', in: 'cookie' },
    ];
    const securitySchemes = {
      a: { type: 'apiKey', in: 'header', name: 'x-pass' },
      b: { type: 'apiKey', in: 'query', name: 'pass' },
    };
    const { takes } = tool(
      { parameters },
      { components: { securitySchemes }, connector: { headers: { 'x-tenant': '1' } } },
    );
    expect(takes).toEqual(['page', 'If-Match']);
  });

  test('clashing and awkward names become distinct ones that a covenant can address', () => {
    const parameters = ['id', 'amount', 'filter.by', 'ids[]', '__proto__'].map((name) => ({ name, in: 'query' }));
    const { takes, request } = tool({ parameters, ...bodyOf(object({ id: text, amount: text })) }, { path: '/{id}' });
    expect(takes).toEqual([
      'id',
      'body_id',
      'amount',
      'query_id',
      'query_amount',
      'query___proto__',
      'filter_by',
      'ids',
    ]);
    expect(request({ id: 1, body_id: 2, amount: 3, query_id: 4, filter_by: 5, ids: [6] })).toMatchObject({
      path: '/v1/1?id=4&filter.by=5&ids%5B%5D=6',
      body: '{"amount":3,"id":2}',
    });
  });
});

describe('bodies', () => {
  test('members are gathered through references and alternatives, and no others are taken', () => {
    const schemas = { Base: object({ id: { ...text, readOnly: true }, name: text }) };
    const choice = {
      oneOf: [
        object({ to: text, card: text }, { required: ['to', 'card'] }),
        object({ to: text }, { required: ['to'] }),
        text,
      ],
    };
    const { input, takes, fits } = tool(bodyOf({ allOf: [ref('Base'), choice], required: ['id', 'name'] }), {
      schemas,
    });
    expect([takes, input.required]).toEqual([
      ['to', 'card', 'name'],
      ['to', 'name'],
    ]);
    expect([{}, { id: '1' }, { nmae: 'x' }].map((more) => fits({ name: 'a', to: 'b', ...more }))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test.for([
    ['application/json', { type: 'array' }, { body: [1] }, '[1]'],
    ['application/merge-patch+json', { additionalProperties: text }, { body: { a: 'b' } }, '{"a":"b"}'],
    ['application/x-www-form-urlencoded', object({ a: text, b: {} }), { a: 'x&y', b: [1, 2] }, 'a=x%26y&b=1&b=2'],
    ['application/x-www-form-urlencoded', { type: 'object' }, { body: { body: 1 } }, 'body=1'],
    ['text/csv', text, { body: 'a\nb' }, 'a\nb'],
    ['image/png', { format: 'binary' }, { body: { base64: '/wA=' } }, Buffer.from([255, 0])],
  ])('%s', ([contentType, schema, args, body]) => {
    const { fits, request } = tool(bodyOf(schema, contentType));
    expect([fits(args), request(args)]).toMatchObject([true, { body, contentType }]);
  });

  test('multipart', async () => {
    const schema = object({ note: text, meta: {}, file: { ...text, format: 'binary' } });
    const { request } = tool(
      bodyOf(schema, 'multipart/form-data', { encoding: { file: { contentType: 'image/png' } } }),
    );
    const { body, contentType } = request({
      note: 'a\nb',
      meta: { a: 1 },
      file: { base64: '/wA=', filename: 'é"\r\n.png' },
    });
    const { note, meta, file } = Object.fromEntries(
      await new Response(body, { headers: { 'content-type': contentType } }).formData(),
    );
    expect([note, meta, file.name, file.type]).toEqual(['a\nb', '{"a":1}', 'é"\r\n.png', 'image/png']);
    expect([...new Uint8Array(await file.arrayBuffer())]).toEqual([255, 0]);
    expect(() => request({ file: { base64: 'not base64!' } })).toThrow('not valid base64');
  });
});

describe('schemas', () => {
  test.for([
    [{ ...text, nullable: true, enum: ['a'] }, ['a', null], ['b']],
    [{ nullable: true, allOf: [ref('Name')] }, ['a', null], [1]],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false }, [5], [0, 6]],
    [{ type: 'array', enum: ['a', 'b'] }, [['a']], ['a']],
    [{ type: 'number', maximum: '100' }, [100], [101]],
    [{ type: ['number', 'null'], exclusiveMinimum: 0 }, [1, null], [0]],
    [{ ...text, pattern: '\\A[\\w\\_]+\\:\\d\\z' }, ['a_:1'], ['a']],
    [{ ...text, pattern: '(?i)\\h++', format: 'unix-time' }, ['anything'], [1]],
    [{ oneOf: [{ type: 'integer' }, { type: 'number' }] }, [1], ['1']],
    [
      object({ id: { readOnly: true }, example: text }, { required: ['id', 'example'] }),
      [{ example: 'a' }],
      [{ example: 1 }],
    ],
    [ref('Tree'), [{ children: [{ children: [] }] }], [{ children: [{ children: 1 }] }]],
    [ref('Pet'), [{ name: 'a', lives: 9, friend: {} }], [{ name: 1 }, { lives: 'a' }]],
  ])('%j', ([schema, good, bad]) => {
    const schemas = {
      Name: text,
      Tree: object({ children: { type: 'array', items: ref('Tree') } }),
      Pet: object({ name: text, friend: ref('Cat') }, { oneOf: [ref('Cat')] }),
      Cat: { allOf: [ref('Pet'), object({ lives: { type: 'integer' } })] },
    };
    const { fits } = tool(bodyOf(object({ value: schema })), { schemas });
    expect([...good, ...bad].filter((value) => fits({ value }))).toEqual(good);
  });

  test('sharing that doubles at every level stays small', () => {
    const schemas = Object.fromEntries(
      Array.from({ length: 30 }, (_, n) => [`S${n}`, object({ a: ref(`S${n + 1}`), b: ref(`S${n + 1}`) })]),
    );
    const { input, fits } = tool(bodyOf(ref('S0')), { schemas: { ...schemas, S30: text } });
    expect(JSON.stringify(input).length).toBeLessThan(10_000);
    expect([fits({ a: { b: {} } }), fits({ a: { b: 1 } })]).toEqual([true, false]);
  });

  test('whatever a document holds, what is offered compiles and ends', () => {
    const keywords =
      'type enum const pattern format nullable required minimum exclusiveMinimum multipleOf maxLength default $id $schema'.split(
        ' ',
      );
    const { schema } = fc.letrec((tie) => ({
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.dictionary(
          fc.constantFrom(...keywords),
          fc.constantFrom('string', 'object', '(', 0, -1, 1.5, true, null, [], ['a', 'a'], { $id: 'a' }),
        ),
        fc.constantFrom(ref('A'), ref('B'), ref('C'), true, false, null),
        fc.dictionary(fc.constantFrom('items', 'additionalProperties', 'not'), tie('schema'), { maxKeys: 2 }),
        fc.dictionary(
          fc.constantFrom('allOf', 'oneOf', 'anyOf', 'prefixItems'),
          fc.array(tie('schema'), { maxLength: 3 }),
          { maxKeys: 2 },
        ),
        fc.dictionary(
          fc.constantFrom('properties', 'patternProperties'),
          fc.dictionary(fc.constantFrom('a', '$id', '$ref', '(', 'a/b~%'), tie('schema'), { maxKeys: 3 }),
        ),
      ),
    }));
    const property = fc.property(fc.record({ A: schema, B: schema, C: schema }), (schemas) => {
      const { input } = tool(bodyOf(object({ a: ref('A'), b: ref('B') })), { schemas });
      expect(compileToolSchema(input, false)({ a: { a: [{}] }, b: [[1]] }, 10_000)).not.toBe('timed out');
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe('operations', () => {
  const paths = {
    '/a': {
      get: { operationId: 'issues/list', tags: ['issues'] },
      delete: { operationId: 'issues/purge', tags: ['issues'] },
    },
    '/b/{id}': { head: {}, put: { operationId: 'a.b' }, post: { operationId: 'a/b', 'x-read-only': true } },
  };

  test('names are distinct and stable, and only GET and HEAD read', () => {
    const { tools, names } = offer(paths, { connector: { tools: { issues_list: { private: true } } } });
    expect(
      tools.map(({ name, settings }) =>
        `${name} ${settings.access} ${settings.private}`.replace(/_[0-9a-f]{8}/, '_HASH'),
      ),
    ).toEqual([
      'issues_list read true',
      'issues_purge write false',
      'head_b_id read false',
      'a_b_HASH write false',
      'a_b_HASH write false',
    ]);
    expect(new Set(names).size).toBe(5);
    expect(offer(Object.fromEntries(Object.entries(paths).reverse())).names.sort()).toEqual(names.sort());
  });

  test('they are chosen by name or tag', () => {
    const operations = { tags: ['issues', 'isues'], names: ['head_*'], except: ['*_purge', 'gone'] };
    expect(offer(paths, { connector: { operations } })).toMatchObject({
      names: ['issues_list', 'head_b_id'],
      warnings: ['No operation is named gone.', 'No operation has the tag isues.'],
    });
  });

  test.for([
    ['/x', bodyOf({ $ref: 'https://other.test/schema.json' }), 'only references that begin with #/'],
    ['/x', bodyOf(ref('Gone')), 'the document lacks'],
    ['/x', { parameters: [{ $ref: '#/paths/~1x/post/parameters/0' }] }, 'in a circle'],
    ['/x', { parameters: [{ name: 'a', in: 'body' }] }, 'OpenAPI 3 does not have'],
    ['/x', { servers: [{ url: 'https://other.test' }] }, 'is served from "https://other.test"'],
    ['/%2e%2e/admin', {}, 'does not stay under baseUrl'],
    ['@other.test/x', {}, 'does not stay under baseUrl'],
    [
      '/x',
      bodyOf(object(Object.fromEntries(Array.from({ length: 501 }, (_, n) => [n, text])))),
      'more than 500 members',
    ],
  ])('a bad one, at %s, disables only itself (%#)', ([path, operation, why]) => {
    const { tools, warnings } = offer(
      { [path]: { post: { operationId: 'bad', ...operation } }, '/good': { get: {} } },
      { servers: [{ url: 'https://elsewhere.test' }] },
    );
    expect(tools).toMatchObject([{ name: 'get_good', target: { origin: 'https://api.test' } }]);
    expect(warnings).toEqual([expect.stringContaining(why)]);
  });
});

test.for([
  ['swagger: "2.0"', 'is Swagger 2.0. Convert it'],
  ['openapi: 4.0.0', 'only 3.0 and 3.1'],
  ['<html>Sign in</html>', 'is not an OpenAPI document'],
  ['openapi: 3.1.0', 'has no paths'],
  ['{"openapi": "3.1.0",\n"paths": {}\n"tags": []}', 'at line 3'],
  ['openapi: 3.1.0\npaths: &loop\n  /a: *loop', 'nests deeper'],
])('%j is refused', ([source, why]) => {
  expect(() => readDocument(Buffer.from(source))).toThrow(why);
});

test("one tenant's documents, however many, leave room for another's", async () => {
  const reader = new DocumentReader();
  onTestFinished(() => reader.close());
  const read = (tenant) => reader.read(tenant, { bytes: Buffer.from('{"swagger":"2.0"}') });
  for (let count = 0; count <= openApiLimits.waitingDocuments; count++) read('busy').catch(() => {});
  await expect(read('busy')).rejects.toMatchObject({ code: 'overloaded' });
  expect(await read('other')).toEqual({ fault: expect.stringContaining('Swagger') });
});
