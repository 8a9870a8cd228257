// A real language model for the full suite, small enough for any machine. It is fetched once, and kept under .tools.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '#infra/package-file';
import { writeGguf } from './gguf.ts';
import { program } from './programs.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** The path of its GGUF file. */
export async function smallModel(): Promise<string> {
  const path = packageFile('.tools/smollm2-135m-instruct.gguf');
  if (existsSync(path)) return path;
  console.error(`Fetching ${MODEL}`);
  const folder = mkdtempSync(`${path}-`);
  try {
    for (const name of ['config.json', 'tokenizer.json', 'model.safetensors']) {
      const { ok, status, body } = await fetch(`https://huggingface.co/${MODEL}/resolve/main/${name}`);
      if (!ok || !body) throw new Error(`Hugging Face answered ${status} for ${name} of ${MODEL}.`);
      await writeFile(join(folder, name), body);
    }
    const [full, small] = [join(folder, 'full.gguf'), join(folder, 'small.gguf')];
    writeGguf(folder, full);
    execFileSync(program('llama-quantize'), [full, small, 'Q8_0'], { stdio: 'pipe' });
    renameSync(small, path);
  } finally {
    rmSync(folder, { recursive: true });
  }
  return path;
}
