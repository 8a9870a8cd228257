// Skills in the Agent Skills format: a folder with a SKILL.md, which is front matter and a body, and any other files.
import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { agentLimits, type Skill } from '#contracts/agents';
import { invalid } from '#contracts/problems';

const MAIN = 'SKILL.md';
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/ds;

/** It finishes the sentence "names FOLDER, where …". */
class BadSkill extends Error {}

/** Hidden files are often secrets, and a link may lead to one, so neither is taken. */
async function* filesIn(folder: string, within = ''): AsyncGenerator<string> {
  const entries = await readdir(join(folder, within), { withFileTypes: true });
  for (const entry of entries.sort((one, other) => (one.name < other.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) yield* filesIn(folder, `${within}${entry.name}/`);
    else if (entry.isFile()) yield within + entry.name;
  }
}

/** Undefined for what is not UTF-8 text. A checkout gives the same skill whatever its line ends. */
function textOf(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n') : undefined;
}

async function textsIn(folder: string): Promise<Map<string, string>> {
  const { skillFiles, skillBytes } = agentLimits;
  const texts = new Map<string, string>();
  let [count, total] = [0, 0];
  for await (const name of filesIn(folder)) {
    if (++count > skillFiles) throw new BadSkill(`there are more than ${skillFiles} files`);
    const { size } = await stat(join(folder, name));
    if (size > skillBytes) throw new BadSkill(`${name} is over ${skillBytes / 2 ** 20} MiB`);
    const text = textOf(await readFile(join(folder, name)));
    if (text === undefined && name === MAIN) throw new BadSkill(`${MAIN} is not UTF-8. Save it as UTF-8 and try again`);
    if (text === undefined) continue;
    total += size;
    if (total > skillBytes) throw new BadSkill(`the text is over ${skillBytes / 2 ** 20} MiB in all`);
    texts.set(name, text);
  }
  return texts;
}

function partsOf(text: string): Pick<Skill, 'description' | 'body'> {
  const match = FRONT_MATTER.exec(text);
  if (!match) throw new BadSkill(`${MAIN} must begin with front matter, between two lines of ---`);
  const document = parseDocument(match[1] as string, { prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const line = text.slice(0, (match.indices?.[1]?.[0] ?? 0) + error.pos[0]).split('\n').length;
    throw new BadSkill(`${MAIN}:${line} is not YAML: ${error.message}. Put a value that holds ": " in quotes`);
  }
  const description = document.get('description');
  if (typeof description !== 'string' || !description.trim()) {
    throw new BadSkill(`${MAIN} needs a description, which tells an agent when to load it`);
  }
  return { description: description.trim(), body: text.slice(match[0].length).trim() };
}

async function readSkill(folder: string): Promise<Skill> {
  const found = await stat(join(folder, MAIN)).catch(() => undefined);
  if (!found?.isFile()) throw new BadSkill(`there is no ${MAIN}`);
  const texts = await textsIn(folder);
  const main = texts.get(MAIN);
  if (main === undefined) throw new BadSkill(`${MAIN} must be a file of just that name, and not a link`);
  texts.delete(MAIN);
  return { ...partsOf(main), files: Object.fromEntries(texts) };
}

/** Puts in place of each skill that is a path what its folder holds. No server reads a path. */
export async function embedSkills(file: unknown, tenantFile: string): Promise<void> {
  const { skills } = Object(file);
  if (typeof skills !== 'object' || Array.isArray(skills)) return;
  for (const [name, written] of Object.entries(skills ?? {})) {
    if (typeof written !== 'string') continue;
    const path = resolve(dirname(tenantFile), written);
    const folder = basename(path) === MAIN ? dirname(path) : path;
    skills[name] = await readSkill(folder).catch((error) => {
      const why = error instanceof BadSkill ? `where ${error.message}` : `which cannot be read: ${error.message}`;
      throw invalid([{ path: ['skills', name], message: `names ${folder}, ${why}` }]);
    });
  }
}
