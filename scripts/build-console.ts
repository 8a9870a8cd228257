// Builds the console into clients/console/dist, unless nothing that it is made from has changed.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';

const ROOT = 'clients/console';
const OUT = `${ROOT}/dist`;
const RECEIPT = `${OUT}/.sources`;

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? (entry.name === 'dist' ? [] : filesIn(path)) : [path];
  });
}

function digestOfSources(): string {
  const hash = createHash('sha256');
  const sources = [
    ...[ROOT, 'clients/sdk', 'contracts'].flatMap(filesIn),
    'package-lock.json',
    'scripts/build-console.ts',
  ];
  for (const path of sources) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest('hex');
}

export async function buildConsole(): Promise<void> {
  const digest = digestOfSources();
  if (existsSync(RECEIPT) && readFileSync(RECEIPT, 'utf8') === digest) return;

  // Whatever started this, such as a test runner, the build is the one that users get.
  process.env.NODE_ENV = 'production';
  const [{ build }, { routesAsData }] = await Promise.all([import('vite'), import('./routes-as-data.ts')]);
  await build({
    root: ROOT,
    configFile: false,
    logLevel: 'warn',
    plugins: [
      { name: 'routes as data', load: { filter: { id: routesAsData.file }, handler: () => routesAsData.code } },
      {
        name: 'no schemas',
        enforce: 'pre',
        resolveId: {
          filter: { id: /^(typebox|ajv|node:)/ },
          handler(id, importer) {
            this.error(`${importer} imports ${id}, which does not belong in a browser. Import only its types.`);
          },
        },
      },
    ],
    build: {
      // The policy allows no data: address.
      assetsInlineLimit: 0,
      license: { fileName: 'licenses.md' },
      reportCompressedSize: false,
      rolldownOptions: {
        // The sign-in pages use the same fonts, so those have fixed names.
        output: {
          assetFileNames: ({ names }) =>
            names[0]?.endsWith('.woff2') ? 'fonts/[name][extname]' : 'assets/[name]-[hash][extname]',
        },
        checks: { pluginTimings: false, moduleLevelDirective: false },
      },
    },
  });

  copyFileSync('node_modules/@fontsource/ibm-plex-mono/LICENSE', `${OUT}/fonts/LICENSE`);
  for (const path of filesIn(OUT).filter((name) => /\.(html|js|css|svg|webmanifest)$/.test(name))) {
    const bytes = readFileSync(path);
    writeFileSync(`${path}.gz`, gzipSync(bytes, { level: 9 }));
    writeFileSync(`${path}.br`, brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }));
  }
  writeFileSync(RECEIPT, digest);
}
