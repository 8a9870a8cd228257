import { dirname, resolve } from 'node:path';
import { describeField, Problem } from '#contracts/problems';
import { TemplateFile, TenantFile } from '#contracts/tenant-file';
import { parse } from '#contracts/validate';
import type { TemplateStatus, TenantStatus } from '#contracts/views';
import type { Client } from '../sdk/client.ts';
import { embedSpecs } from './openapi-specs.ts';
import { embedSkills } from './skill-folders.ts';
import { readYamlFile } from './yaml-file.ts';

/** A command's relative paths mean what they seem to: relative to the file. */
function anchorCommands(connectors: object | undefined, path: string): void {
  for (const connector of Object.values(connectors ?? {})) {
    if (connector?.command && !`${connector.cwd}`.startsWith('${')) {
      connector.cwd = resolve(dirname(path), `${connector.cwd ?? '.'}`);
    }
  }
}

/** Applies a tenant file or a template. Every error, the server's too, names its line. */
export async function applyFile(
  client: Client,
  path: string,
  adjust?: (file: TenantFile) => void,
): Promise<TenantStatus | TemplateStatus> {
  const { value, lineOf } = await readYamlFile(path);
  try {
    if ('template' in Object(value)) {
      const file = parse(TemplateFile, value);
      anchorCommands(file.connectors, path);
      await embedSpecs(file.connectors, path);
      return await client.call('applyTemplate', { params: { template: file.template }, body: file });
    }
    await embedSkills(value, path);
    const file = parse(TenantFile, value);
    anchorCommands(file.connectors, path);
    await embedSpecs(file.connectors, path);
    adjust?.(file);
    const status = await client.call('applyTenant', { params: { tenant: file.tenant }, body: file });
    return {
      ...status,
      warnings: status.warnings.map((field) => ({
        ...field,
        message: `(line ${lineOf(field.path)}) ${field.message}`,
      })),
    };
  } catch (error) {
    if (!(error instanceof Problem && error.extensions.errors)) throw error;
    throw new Error(
      error.extensions.errors.map((field) => `${path}:${lineOf(field.path)}: ${describeField(field)}`).join('\n'),
    );
  }
}

export function statusLines(status: TenantStatus | TemplateStatus): string[] {
  if ('tenants' in status) {
    return [
      `Template ${status.template}: version ${status.version}, extended by ${status.tenants.length}`,
      ...status.tenants.flatMap(({ tenant, failure }) =>
        failure ? `  ${tenant} is still on an earlier version: ${failure}` : [],
      ),
    ];
  }
  const { tenant, version, covenantVersion, suspended, template, warnings, connectors } = status;
  return [
    `Tenant ${tenant}: version ${version}, covenant version ${covenantVersion}${suspended ? ', suspended' : ''}`,
    ...(template ? [`  extends ${template.name}, version ${template.version}`] : []),
    ...warnings.map((warning) => `  warning: ${describeField(warning)}`),
    ...connectors.flatMap(({ name, ready, tools, warnings }) => [
      `  ${name}: ${ready ? `${tools} ${tools === 1 ? 'tool' : 'tools'}` : 'not ready'}`,
      ...warnings.map((warning) => `    warning: ${warning}`),
    ]),
  ];
}
