// A JSON Schema, for reading. It may be an upstream's, so nothing is assumed of it, and a part is drawn only when opened.
import { type ReactNode, useState } from 'react';
import { Gradual } from './gradual.tsx';
import styles from './schema.module.css';
import { Text } from './text.tsx';

type Shape = Record<string, unknown>;

interface Part {
  name: string;
  schema: unknown;
  required?: boolean;
}

const BOUNDS = {
  minimum: 'at least',
  maximum: 'at most',
  maxLength: 'characters, at most',
  maxItems: 'items, at most',
  format: 'format',
  default: 'default',
};

/** With a `$ref` followed, one step, into `root`. */
export function resolved(schema: unknown, root: unknown): Shape {
  const { $ref, ...own } = Object(schema);
  const keys = typeof $ref === 'string' ? $ref.split('/').slice(1) : undefined;
  return { ...Object(keys?.reduce((within, key) => Object(within)[key], root)), ...own };
}

function choicesOf(shape: Shape): unknown[] {
  return [shape.oneOf, shape.anyOf, shape.allOf, shape.then && [shape.else, shape.then]].find(Array.isArray) ?? [];
}

function typeOf(shape: Shape, root: unknown, depth = 0): string {
  const inner = (schema: unknown): string => (depth < 3 ? typeOf(resolved(schema, root), root, depth + 1) : 'any');
  const values = 'const' in shape ? [shape.const] : shape.enum;
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (shape.type === 'array') return `list of ${inner(shape.items)}`;
  const types = shape.type
    ? [shape.type].flat().filter((type) => typeof type === 'string')
    : choicesOf(shape).map(inner);
  return [...new Set(types)].join(' | ') || (shape.contentMediaType ? 'bytes' : 'any');
}

function partsOf(outer: Shape, root: unknown): Part[] {
  const shape = outer.type === 'array' ? resolved(outer.items, root) : outer;
  const required = [shape.required].flat();
  const fields = Object.entries(Object(shape.properties)).map(([name, schema]) => ({
    name,
    schema,
    required: required.includes(name),
  }));
  const rest =
    typeof shape.additionalProperties === 'object' ? [{ name: '(any name)', schema: shape.additionalProperties }] : [];
  const choices = choicesOf(shape).flatMap((schema, at) => {
    const { properties } = resolved(schema, root);
    const tag = Object.values(Object(properties)).find((field) => typeof Object(field).const === 'string');
    return properties ? [{ name: `(${shape.allOf ? 'part' : 'as'} ${Object(tag).const ?? at + 1})`, schema }] : [];
  });
  return [...fields, ...rest, ...choices];
}

function Field({ part: { name, schema, required }, root }: { part: Part; root: unknown }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const shape = resolved(schema, root);
  const parts = partsOf(shape, root);
  const bounds = Object.entries(BOUNDS).flatMap(([key, words]) =>
    key in shape && shape[key] !== Number.MAX_SAFE_INTEGER ? `${words}: ${JSON.stringify(shape[key])}` : [],
  );
  const notes = [shape.description ?? shape.title, ...bounds].filter((note) => typeof note === 'string').join(' · ');
  return (
    <li>
      <code>
        <Text>{name}</Text>
      </code>{' '}
      <span className={styles.type}>
        <Text fold={200}>{typeOf(shape, root)}</Text>
      </span>{' '}
      {required && <span className={styles.required}>required</span>}{' '}
      {parts.length > 0 && (
        <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Hide' : 'Show'} fields
        </button>
      )}
      {notes && (
        <p className="quiet">
          <Text lines fold={300}>
            {notes}
          </Text>
        </p>
      )}
      {isOpen && <Fields parts={parts} root={root} />}
    </li>
  );
}

export function Fields({ parts, root }: { parts: Part[]; root: unknown }): ReactNode {
  return (
    <Gradual items={[...parts.entries()]}>
      {(shown) => (
        <ul className={styles.fields}>
          {shown.map(([at, part]) => (
            <Field key={at} part={part} root={root} />
          ))}
        </ul>
      )}
    </Gradual>
  );
}

/** `root` is what its `$ref`s point into. */
export function Schema({ schema, root = schema }: { schema: unknown; root?: unknown }): ReactNode {
  const shape = resolved(schema, root);
  const parts = partsOf(shape, root);
  if (parts.length > 0) return <Fields parts={parts} root={root} />;
  return (
    <p className="quiet small">
      {shape.additionalProperties === false ? (
        'An empty object.'
      ) : (
        <Text>{`No fields are declared. Type: ${typeOf(shape, root)}.`}</Text>
      )}
    </p>
  );
}
