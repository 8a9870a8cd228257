import { stringify } from 'yaml';
import { type PresetName, presetNames } from '#contracts/covenant';
import { rulesOfPreset } from '#contracts/presets';
import { print } from '../output.ts';

export function checkPreset(what: string, answer: string): PresetName {
  const name = presetNames.find((known) => known === answer.toLowerCase());
  if (!name) throw new Error(`${what} must be one of ${presetNames.join(', ')}.`);
  return name;
}

export function printPreset(answer: string): void {
  const rules = rulesOfPreset(checkPreset('The preset', answer));
  const oneLine = (value: object): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trimEnd();
  print(
    '# An allow counts for a tool that no allow of yours names. An ask always counts, and lets nothing more through.',
    'rules:',
    ...rules.flatMap(({ when = {}, ...rule }) => [
      ...Object.entries(rule).map(
        ([key, value], at) => `  ${at === 0 ? '-' : ' '} ${key}: ${stringify(value, { lineWidth: 0 }).trimEnd()}`,
      ),
      '    when:',
      ...Object.entries(when).map(([fact, condition]) => `      ${fact}: ${oneLine(condition)}`),
    ]),
  );
}
