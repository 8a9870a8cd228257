import type { FieldError } from '#contracts/problems';
import type { TenantFile } from '#contracts/tenant-file';
import { checkErrors } from '../checks/validity.ts';
import { workingModelsOf } from '../evals/definition.ts';
import type { Described } from '../tenants/apply.ts';
import { connectorOf } from '../tenants/catalog.ts';
import { planErrors, type Setting } from './validate.ts';

/** For a file that is being applied, with the catalogues of its connectors. */
export function workflowErrors(file: TenantFile, described: Map<string, Described>): FieldError[] {
  const setting: Setting = {
    author: 'tenant',
    inputOf(tool) {
      const catalog = described.get(connectorOf(tool))?.catalog;
      return catalog?.ready === false ? {} : catalog?.tools.find(({ name }) => name === tool)?.input;
    },
    agents: Object.keys(file.agents ?? {}),
    workflows: Object.keys(file.workflows ?? {}),
    models: Object.keys(file.models ?? {}),
  };
  return Object.entries(file.workflows ?? {}).flatMap(([name, workflow]) => {
    const path = ['workflows', name];
    const models = workingModelsOf(file, { workflow: name });
    return [
      ...planErrors(workflow, setting, path),
      ...checkErrors(workflow.checks, [...path, 'checks'], file, { models }),
      ...workflow.steps.flatMap(({ check }, at) =>
        checkErrors(check, [...path, 'steps', at, 'check'], file, { models }),
      ),
    ];
  });
}
