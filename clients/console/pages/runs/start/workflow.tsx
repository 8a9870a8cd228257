// A form from a workflow's input schema. It only gathers values: the gateway says whether they fit.
import type { ReactNode } from 'react';
import type { Json } from '#contracts/json';
import type { AgentView } from '#contracts/operations/agents';
import { ExactNumber, parseAnswer, requireJson } from '../../../../sdk/exact-json.ts';
import { Input, Select, TextArea } from '../../../ui/form.tsx';
import { Text } from '../../../ui/text.tsx';
import { StartForm } from './form.tsx';

interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: Json;
  enum?: Json[];
  properties?: Record<string, Schema>;
  required?: string[];
}

function choicesOf(schema: Schema): Json[] | undefined {
  return schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined);
}

/** Every other field holds JSON, of which a number is one kind. */
function isText(schema: Schema): boolean {
  return schema.type === 'string' && !schema.enum;
}

function jsonIn(name: string, text: string, { type }: Schema): Json {
  try {
    JSON.parse(text);
  } catch {
    throw new Error(
      `${name} must be ${type === 'number' || type === 'integer' ? 'a number, such as 1250.5' : 'JSON'}.`,
    );
  }
  const { result } = parseAnswer(`{"result":${text}}`) as { result: Json };
  if (result instanceof ExactNumber) throw new Error(`${name} has too many digits, and would be rounded.`);
  requireJson(result, [name]);
  return result;
}

function Field({ name, schema, required }: { name: string; schema: Schema; required: boolean }): ReactNode {
  const { title = name, description, type, format } = schema;
  const field = {
    name,
    required,
    label: required ? title : `${title} (optional)`,
    hint: description && <Text lines>{description}</Text>,
    defaultValue: isText(schema) ? (schema.default as string | undefined) : JSON.stringify(schema.default),
  };
  const choices = choicesOf(schema);
  if (choices) {
    return (
      <Select {...field}>
        <option value="">Choose…</option>
        {choices.map((choice) => {
          const value = JSON.stringify(choice);
          return (
            <option key={value} value={value}>
              {typeof choice === 'string' ? choice : ({ true: 'Yes', false: 'No' }[value] ?? value)}
            </option>
          );
        })}
      </Select>
    );
  }
  if (isText(schema)) return <Input {...field} type={format === 'date' ? 'date' : 'text'} />;
  if (type === 'number' || type === 'integer') return <Input {...field} placeholder="A number" />;
  return (
    <TextArea {...field} mono spellCheck={false} placeholder={type === 'array' ? 'JSON, such as ["a", "b"]' : 'JSON'} />
  );
}

export function WorkflowForm({ workflow: { name: workflow, input } }: { workflow: AgentView }): ReactNode {
  const { properties, required = [] }: Schema = input ?? {};
  // A schema that names no properties is one field of JSON.
  const fields = Object.entries<Schema>(properties ?? (input ? { Input: input } : {}));
  // The order in which they were written is not kept, except in `required`.
  const rank = (name: string): number => (required.includes(name) ? required.indexOf(name) : required.length);
  fields.sort(([one], [other]) => rank(one) - rank(other));

  function inputOf(form: FormData): Json | undefined {
    const given = fields.flatMap(([name, schema]): [string, Json][] => {
      const text = `${form.get(name)}`;
      return text === '' ? [] : [[name, isText(schema) ? text : jsonIn(schema.title ?? name, text, schema)]];
    });
    return properties ? Object.fromEntries(given) : given[0]?.[1];
  }

  return (
    <StartForm action="Start" bodyOf={(form) => ({ workflow, input: inputOf(form) })}>
      {fields.map(([name, schema]) => (
        <Field key={name} name={name} schema={schema} required={required.includes(name)} />
      ))}
      {fields.length === 0 && <p className="quiet">This workflow declares no input.</p>}
    </StartForm>
  );
}
