import { sha256 } from '#contracts/json';
import { toolAlias } from '#contracts/tool-alias';

export function aliasOf(name: string): string {
  return toolAlias(name, sha256);
}
