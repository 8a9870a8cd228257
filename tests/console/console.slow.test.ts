// Every file in parts/ is given the one Sluice and the one Chromium. To run one: -t 'NAME'
import { basename } from 'node:path';
import { describe } from 'vitest';
import { useConsole } from './harness.ts';

const harness = useConsole();

for (const [path, part] of Object.entries(import.meta.glob('./parts/*.ts', { eager: true, import: 'default' }))) {
  describe(basename(path, '.ts'), () => part(harness));
}
