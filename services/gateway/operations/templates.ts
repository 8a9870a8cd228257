import { invalid, notFound, Problem } from '#contracts/problems';
import type { TemplateStatus } from '#contracts/views';
import type { Reader } from '../state/reader.ts';
import type { Applier } from '../tenants/applier.ts';
import type { Templates } from '../tenants/templates.ts';
import type { Handlers } from './handler.ts';

const TENANTS_AT_ONCE = 8;

export function templateOperations({
  reader,
  templates,
  applier,
}: {
  reader: Reader;
  templates: Templates;
  applier: Applier;
}) {
  return {
    listTemplates: async () => ({ items: await templates.list(), nextCursor: null }),

    async getTemplate(_operator, { params: { template } }) {
      const found = await templates.find(template);
      if (!found) throw notFound(`template ${template}`);
      return found.file;
    },

    /** Each tenant changes in a commit of its own. Applying the same file again catches up any that were missed. */
    async applyTemplate(operator, { params: { template }, body: file }) {
      if (file.template !== template) {
        throw invalid([{ path: ['template'], message: `must be ${template}, as in the URL` }]);
      }
      await applier.checkTemplate(file);
      const version = await templates.store(file);

      const follow = ({ tenant }: { tenant: string }): Promise<TemplateStatus['tenants']> =>
        applier.follow(operator, tenant, template).then(
          (extendsIt) => (extendsIt ? [{ tenant }] : []),
          (error: unknown) => (error instanceof Problem ? [{ tenant, failure: error.message }] : Promise.reject(error)),
        );
      const tenants: TemplateStatus['tenants'] = [];
      for (const all = await reader.tenants(); all.length > 0; ) {
        tenants.push(...(await Promise.all(all.splice(0, TENANTS_AT_ONCE).map(follow))).flat());
      }
      return { template, version, tenants };
    },
  } satisfies Partial<Handlers>;
}
