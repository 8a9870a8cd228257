import { useEffect, useMemo, useState } from 'react';
import type { Covenant, Rule } from '#contracts/covenant';
import type { Json } from '#contracts/json';
import type { FieldError } from '#contracts/problems';
import { type Fault, type ParsedYaml, parseYaml } from '#contracts/yaml-text';
import { useApi } from '../../data/api.ts';

const PAUSE_MS = 300;

export interface Finding extends Fault {
  severity: 'error' | 'warning';
}

export interface Check {
  /** Undefined until this very text has been checked. */
  findings?: Finding[];
  /** Set once it is known to have no errors. */
  sound?: { covenant: Covenant; presetRules: Rule[] };
  /** Why the server could not be asked. */
  failure?: unknown;
}

function findingsOf({ lineOf }: ParsedYaml, severity: Finding['severity'], fields: FieldError[]): Finding[] {
  return fields.map(({ path: [, ...path], message }) => ({
    severity,
    line: lineOf(path),
    message: `${path.join('.') || 'The covenant'} ${message}`,
  }));
}

/** What is wrong with the text, asked of the server whenever typing pauses. */
export function useCheck(text: string): Check {
  const [paused, setPaused] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setPaused, PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  const yaml = useMemo(() => parseYaml(paused), [paused]);
  const covenant = useMemo(() => (yaml.value ?? {}) as Covenant & Json, [yaml]);
  const { data, error } = useApi('checkCovenant', { body: { covenant } }, { enabled: yaml.faults.length === 0 });
  const isTyping = text !== paused;

  return useMemo((): Check => {
    if (isTyping) return {};
    if (yaml.faults.length > 0) return { findings: yaml.faults.map((fault) => ({ ...fault, severity: 'error' })) };
    if (!data) return { failure: error };
    const { errors, warnings, presetRules } = data;
    const findings = [...findingsOf(yaml, 'error', errors), ...findingsOf(yaml, 'warning', warnings)];
    return { findings, sound: errors.length === 0 ? { covenant, presetRules } : undefined };
  }, [isTyping, yaml, covenant, data, error]);
}
