// The versioned JSON Schema of every message, as published in contracts/schemas.

import type { TSchema } from 'typebox';
import { type Call, calls } from './bus.ts';
import { FeedMessage } from './changes.ts';
import { Suite } from './evals.ts';
import { EvidenceEvent } from './events.ts';
import { Attestation, BundleHeader, ExcerptEntry, ExcerptHeader } from './ledger.ts';
import { MemoryEnvelope } from './memory-envelope.ts';
import { type Operation, operations } from './operations.ts';
import { ExecutionPlan } from './plan.ts';
import { PolicyDecision } from './policy.ts';
import { ProblemDocument } from './problems.ts';
import { TemplateFile, TenantFile } from './tenant-file.ts';
import { ProjectionModel } from './views.ts';

/** The SemVer version of the contracts. Its major number is the `v1` in every id. */
export const CONTRACTS_VERSION = '1.0.0';

function partsOf(name: string, parts: Record<string, TSchema | undefined>): [string, TSchema][] {
  const stem = name.replace('.', '-').replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  return Object.entries(parts).flatMap(([part, schema]) => (schema ? [[`${stem}-${part}`, schema]] : []));
}

/** By file name, without its ending. */
export function messageSchemas(): Map<string, object> {
  const schemas: [string, TSchema][] = [
    ['tenant-file', TenantFile],
    ['template-file', TemplateFile],
    ['execution-plan', ExecutionPlan],
    ['eval-suite', Suite],
    ['policy-decision', PolicyDecision],
    ['evidence-event', EvidenceEvent],
    ['evidence-bundle', BundleHeader],
    ['evidence-excerpt', ExcerptHeader],
    ['evidence-excerpt-entry', ExcerptEntry],
    ['evidence-excerpt-attestation', Attestation],
    ['projection-model', ProjectionModel],
    ['feed-message', FeedMessage],
    ['memory-envelope', MemoryEnvelope],
    ['problem', ProblemDocument],
    ...Object.entries<Call>(calls).flatMap(([name, { request, progress, reply }]) =>
      partsOf(`bus/${name}`, { request, progress, reply }),
    ),
    ...Object.entries<Operation>(operations).flatMap(([name, { body, response }]) =>
      partsOf(`api/${name}`, { request: body, response }),
    ),
  ];
  const $schema = 'https://json-schema.org/draft/2020-12/schema';
  return new Map(
    schemas.map(([name, schema]) => [
      name,
      { $schema, $id: `sluice:v1:${name.replace('/', '-')}`, version: CONTRACTS_VERSION, ...portable(schema) },
    ]),
  );
}

/** Without `discriminator`, which only Ajv knows. `oneOf` says the same. */
export function portable(schema: TSchema): object {
  return JSON.parse(JSON.stringify(schema, (key, value) => (key === 'discriminator' ? undefined : value)));
}
