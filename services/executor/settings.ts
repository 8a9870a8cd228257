import type { ToolSettings } from '#contracts/connectors/tool-settings';
import { fitsPattern } from '#contracts/covenant';
import { limits } from '#contracts/limits';
import { durationMs } from '#contracts/shapes';

type WithNoDefault = 'description' | 'subject' | 'readers' | 'sendsTo' | 'targets' | 'irreversible';

/** A tool's settings, with every default filled. */
export type Settings = Required<Omit<ToolSettings, WithNoDefault | 'timeout'>> &
  Pick<ToolSettings, WithNoDefault> & { timeoutMs: number };

/** The defaults assume the worst of a tool: it writes, it cannot be repeated, and strangers write its results. */
export function withDefaults(declared: ToolSettings): Settings {
  return {
    description: declared.description,
    access: declared.access ?? 'write',
    idempotent: declared.idempotent ?? false,
    private: declared.private ?? declared.readers !== undefined,
    trusted: declared.trusted ?? [],
    keepTrust: declared.keepTrust ?? false,
    readers: declared.readers,
    sendsTo: declared.sendsTo,
    targets: declared.targets,
    irreversible: declared.irreversible,
    subject: declared.subject,
    timeoutMs: declared.timeout
      ? Math.min(durationMs(declared.timeout), limits.maxToolTimeoutMs)
      : limits.defaultToolTimeoutMs,
    cost: declared.cost ?? {},
  };
}

/** Finds what a connector's `tools` declare about a name. Key by key, a later pattern wins, and the exact name over all. */
export function overridesFrom(declared: Record<string, ToolSettings> = {}): (name: string) => ToolSettings {
  const exact = new Map(Object.entries(declared));
  const patterns = [...exact].filter(([pattern]) => pattern.includes('*'));
  return (name) => {
    const fitting = patterns.filter(([pattern]) => fitsPattern(pattern, name)).map(([, settings]) => settings);
    return Object.assign({}, ...fitting, exact.get(name));
  };
}
