// What search knows of English beyond its stemmer. Other languages are matched by their words and fragments alone.

const FUNCTION_WORDS = new Set(
  `a about above after again all also am an and any are as at be because been before being below between both but by
  can could d did do does doing during each few for from further had has have having he her here hers herself him
  himself his how i if in into is it its itself just ll m me more most my myself no nor not of off on once only or other
  our ours out over own re s same she should so some such t than that the their theirs them themselves then there these
  they this those through to too under until up ve very was we were what when where which while who whom why will with
  would you your yours yourself`.split(/\s+/),
);

/** Each base form, and then the forms that no stemmer can reach it from. */
const IRREGULAR = `become became, begin began begun, break broke broken, bring brought, build built, buy bought,
  catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
  eat ate eaten, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten, get got gotten,
  give gave given, go went gone goes, grow grew grown, hear heard, hold held, keep kept, know knew known, lend lent,
  lose lost, make made, man men, meet met, pay paid, person people, ride rode ridden, run ran, say said, see saw seen,
  sell sold, send sent, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, steal stole stolen,
  swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown, wear wore worn, win won,
  woman women, write wrote written`;

const baseForms = new Map(
  IRREGULAR.split(/,\s+/).flatMap((group) => {
    const [base = '', ...forms] = group.split(' ');
    return forms.map((form) => [form, base] as const);
  }),
);

export function isFunctionWord(word: string): boolean {
  return FUNCTION_WORDS.has(word);
}

export function baseFormOf(word: string): string {
  return baseForms.get(word) ?? word;
}

export const ASKS_WHEN = /^(when|how long|(in |on )?(what|which) (year|month|date|day))\b/i;

const TIMES = [
  /yesterday|today|tonight|tomorrow|ago|recently/,
  /(last|next|this|past) (night|weekend|spring|summer|autumn|fall|winter|morning)/,
  /(mon|tues|wednes|thurs|fri|satur|sun)day/,
  /(19|20)\d\d/,
  /(year|month|week)s?/,
];

export const TELLS_WHEN = new RegExp(`\\b(${TIMES.map(({ source }) => source).join('|')})\\b`, 'i');
