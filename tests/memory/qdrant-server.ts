// A stand-in for Qdrant on loopback. Every request and every answer must fit Qdrant's own OpenAPI document.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Ajv from 'ajv';

const DOCUMENT = new URL('../../../shared/data/qdrant-openapi.json', import.meta.url);
const DONE = { operation_id: 1, status: 'completed' };

/** OpenAPI 3.0's `nullable`, as JSON Schema says it. Taken as it stands, `{nullable: true}` would let anything pass. */
function withNulls(_key, value) {
  if (value?.nullable !== true) return value;
  const { nullable, description, ...rest } = value;
  return Object.keys(rest).length > 0 ? { anyOf: [rest, { type: 'null' }] } : { type: 'null' };
}

function refuse(status, message) {
  throw Object.assign(new Error(message), { status });
}

function passes({ must }, { id, payload }) {
  return must.every(({ key, match, has_id }) => (has_id ? has_id.includes(id) : payload[key] === match.value));
}

/** By `operationId`. */
function operationsOn(collections) {
  const find = (name) => collections.get(name) ?? refuse(404, `No collection ${name}.`);
  const fit = (name, vector) => vector.length === find(name).size || refuse(400, 'Wrong vector dimension.');
  return {
    get_collections: () => ({ collections: [...collections.keys()].map((name) => ({ name })) }),
    create_collection(name, { vectors }) {
      if (collections.has(name)) refuse(409, 'The collection exists.');
      return Boolean(collections.set(name, { size: vectors.size, points: new Map() }));
    },
    delete_collection: (name) => collections.delete(name),
    create_field_index: (name) => find(name) && DONE,
    upsert_points(name, { points }) {
      for (const point of points) if (fit(name, point.vector)) find(name).points.set(point.id, point);
      return DONE;
    },
    delete_points(name, { points: ids, filter = { must: [{ has_id: ids }] } }) {
      const { points } = find(name);
      for (const point of points.values()) if (passes(filter, point)) points.delete(point.id);
      return DONE;
    },
    count_points: (name, { filter }) => ({
      count: [...find(name).points.values()].filter((p) => passes(filter, p)).length,
    }),
    query_points(name, { query, filter, limit }) {
      fit(name, query);
      const scored = [...find(name).points.values()]
        .filter((point) => passes(filter, point))
        .map(({ id, payload, vector }) => {
          return { id, version: 1, payload, score: vector.reduce((sum, value, at) => sum + value * query[at], 0) };
        });
      return { points: scored.sort((one, other) => other.score - one.score).slice(0, limit) };
    },
  };
}

export async function startQdrant(apiKey) {
  const { paths, components } = JSON.parse(readFileSync(DOCUMENT, 'utf8'), withNulls);
  const ajv = new Ajv({ strict: false, validateFormats: false, inlineRefs: false }).addSchema(
    { paths, components },
    'qdrant',
  );
  const operations = operationsOn(new Map());

  function hold(value, ...place) {
    const pointer = [...place, 'content', 'application/json', 'schema'].map((key) => key.replaceAll('/', '~1'));
    const validate = ajv.getSchema(`qdrant#/paths/${pointer.map(encodeURIComponent).join('/')}`);
    if (!validate(value)) throw new Error(`${place.join(' ')}: ${ajv.errorsText(validate.errors)}`);
    return value;
  }

  async function answer(request) {
    const [{ pathname, searchParams }, method] = [new URL(request.url, qdrant.url), request.method.toLowerCase()];
    const name = pathname.split('/')[2];
    const path = name ? pathname.replace(`/${name}`, '/{collection_name}') : pathname;
    const { operationId, parameters = [], requestBody } = paths[path][method];
    const unknown = [...searchParams.keys()].find((key) => !parameters.some((parameter) => parameter.name === key));
    if (unknown) throw new Error(`${operationId} has no parameter ${unknown}.`);
    const body = requestBody && hold(JSON.parse(await text(request)), path, method, 'requestBody');
    if (request.headers['api-key'] !== apiKey) refuse(401, 'Wrong API key.');
    return hold(
      { time: 0, status: 'ok', result: operations[operationId](name, body) },
      path,
      method,
      'responses',
      '200',
    );
  }

  const server = createServer(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    try {
      send(200, await answer(request));
    } catch ({ status, message }) {
      if (!status) qdrant.breaches.push(message);
      send(status ?? 500, { time: 0, status: { error: message } });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const qdrant = {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Whatever did not fit the document. */
    breaches: [],
    close: () => void server.close().closeAllConnections(),
  };
  return qdrant;
}
