import type { Metafile } from 'esbuild';

/** What each part of the repository may import, besides itself and libraries. A service is a part of its own. */
const mayImport: Record<string, string[]> = {
  contracts: [],
  infra: ['contracts'],
  services: ['contracts', 'infra'],
  clients: ['contracts'],
  examples: ['contracts', 'clients'],
  host: ['contracts', 'infra', 'services', 'clients', 'examples'],
};

function partOf(file: string): { area: string; part: string } {
  const [area = '', name] = file.split('/');
  return { area, part: area === 'services' ? `${area}/${name}` : area };
}

/** Every import in a build that crosses a boundary. */
export function boundaryBreaches(inputs: Metafile['inputs']): string[] {
  return Object.entries(inputs).flatMap(([file, { imports }]) => {
    const from = partOf(file);
    return imports
      .filter(({ path }) => path in inputs && partOf(path).area in mayImport)
      .filter(({ path }) => partOf(path).part !== from.part && !mayImport[from.area]?.includes(partOf(path).area))
      .map(({ path }) => `${file} may not import ${path}`);
  });
}
