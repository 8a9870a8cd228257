import { resolved } from '../../ui/schema.tsx';
import type { Endpoint } from './openapi.ts';

function standIn(name: string): string {
  return name.replace(/[A-Z]/g, '_$&').toUpperCase();
}

/** The least that fits the schema, with a word in capitals for each text to fill in. */
function sampleOf(schema: unknown, root: unknown, name = 'value'): unknown {
  const shape = resolved(schema, root);
  const [choice] = [shape.oneOf ?? shape.anyOf ?? shape.else ?? []].flat();
  if (choice) return sampleOf(choice, root, name);
  if (Array.isArray(shape.enum) || 'const' in shape) return shape.const ?? Object(shape.enum)[0];
  if (shape.type === 'string') return standIn(name);
  if (shape.type === 'boolean') return true;
  if (shape.type === 'integer' || shape.type === 'number') return shape.minimum || 1;
  if (shape.type === 'array') return shape.minItems ? [sampleOf(shape.items, root, name)] : [];
  return Object.fromEntries(
    ((shape.required ?? []) as string[]).map((key) => [key, sampleOf(Object(shape.properties)[key], root, key)]),
  );
}

/** `tenant` is given for the operator, whose token names none. */
export function curlOf({ method, path, parameters, requestBody }: Endpoint, root: unknown, tenant?: string): string {
  const needed = (place: string) => parameters.filter((each) => each.required && each.in === place);
  const query = needed('query')
    .map(({ name, schema }) => `${name}=${sampleOf(schema, root, name)}`)
    .join('&');
  const url = `${location.origin}${path.replace(/{(\w+)}/g, (_, name) => standIn(name))}${query && `?${query}`}`;
  const [type, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  return [
    `curl ${method === 'GET' ? '' : `-X ${method} `}'${url}'`,
    '-H "Authorization: Bearer $SLUICE_TOKEN"',
    tenant && `-H 'Sluice-Tenant: ${tenant}'`,
    ...needed('header').map(({ name }) => `-H '${name}: KEY'`),
    type && `-H 'Content-Type: ${type}'`,
    type &&
      (type === 'application/json' ? `-d '${JSON.stringify(sampleOf(body?.schema, root))}'` : '--data-binary @FILE'),
  ]
    .filter(Boolean)
    .join(' \\\n  ');
}
