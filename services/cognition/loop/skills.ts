// A skill is only text. Whatever it tells a model to do is proposed, and meets the gate, like anything else.
import Type from 'typebox';
import type { Skill } from '#contracts/agents';
import { Strict } from '#contracts/shapes';
import { type BuiltIn, builtIn } from './built-in.ts';
import { refusal } from './outcome.ts';

const SkillArgs = Strict({ name: Type.String(), file: Type.Optional(Type.String()) });

export function skillTools(skills: Record<string, Skill> = {}): BuiltIn[] {
  const byName = new Map(Object.entries(skills));
  if (byName.size === 0) return [];
  return [
    builtIn('sluice-skill', "Loads a skill's instructions, or one of its files.", SkillArgs, ({ name, file }) => {
      const skill = byName.get(name);
      if (!skill) return refusal(`Your skills are ${[...byName.keys()].join(', ')}.`);
      const files = new Map(Object.entries(skill.files ?? {}));
      const listing =
        files.size > 0 ? `Its other files, which only sluice-skill can read: ${[...files.keys()].join(', ')}` : '';
      const path = file?.replace(/^\.\//, '') || 'SKILL.md';
      const text = path === 'SKILL.md' ? `${skill.body}\n\n${listing}`.trim() : files.get(path);
      if (text === undefined) return refusal(`The skill has no such file. ${listing}`);
      return { state: 'SUCCEEDED', text, instructs: true };
    }),
  ];
}
