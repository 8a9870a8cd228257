import { readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { boundaryBreaches } from './boundaries.ts';
import { buildConsole } from './build-console.ts';

const { metafile } = await build({
  // Any file named like a worker is an entry. All land directly in dist/, so no two may share a name.
  entryPoints: [{ in: 'host/main.ts', out: 'cli' }, 'infra/**/*-worker.ts', 'services/**/*-worker.ts'],
  entryNames: '[name]',
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  metafile: true,
});

const breaches = boundaryBreaches(metafile.inputs);
if (breaches.length > 0) throw new Error(`Boundaries are crossed:\n${breaches.join('\n')}`);

// Chunks are named by their content, so earlier builds leave theirs behind.
for (const name of readdirSync('dist')) if (!(`dist/${name}` in metafile.outputs)) rmSync(`dist/${name}`);

await buildConsole();
