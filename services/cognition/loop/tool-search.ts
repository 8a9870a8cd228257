import type { Definition } from './built-in.ts';

const QUERY_WORDS = 64;
const NAME_WEIGHT = 3;

/** `listOpenIssues` is list, open and issue. */
function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase();
  return (spaced.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ''));
}

/** The tools that have any of a query's words, best first. A rare word counts for more, as does one in a name. */
export function searchTools(tools: Definition[], query: string): Definition[] {
  const scored = tools.map((tool) => ({
    tool,
    name: wordsOf(tool.name).join(' '),
    description: tool.description?.toLowerCase() ?? '',
    score: 0,
  }));
  for (const word of [...new Set(wordsOf(query))].slice(0, QUERY_WORDS)) {
    const having = scored.filter(({ name, description }) => name.includes(word) || description.includes(word));
    const rarity = Math.log(1 + tools.length / having.length);
    for (const one of having) one.score += rarity * (` ${one.name} `.includes(` ${word} `) ? NAME_WEIGHT : 1);
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score || one.name.length - other.name.length)
    .map(({ tool }) => tool);
}
