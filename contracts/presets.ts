// Ready-made covenants. They name no tool of the tenant's, and go by what each tool declares.
import { type Covenant, PRESET_ID, type PresetName, type Rule } from './covenant.ts';

const is = <Value>(eq: Value): { eq: Value } => ({ eq });
const tainted = { 'run.tainted': is(true) };
const connected = { 'tool.builtIn': is(false) };
const write = { 'tool.access': is('write') };

const reads: Rule = { id: 'reads', allow: '*', when: { 'tool.access': is('read') } };
const models: Rule = { id: 'models', allow: 'model.*', when: { 'tool.kind': is('model') } };

/** What stays with the run or its owner. The hard floor still asks about secrets and destructive commands. */
const ownThings: Rule[] = [
  { id: 'workspace', allow: 'files.*', when: { 'tool.kind': is('files') } },
  { id: 'remembering', allow: 'memory.remember', when: { 'tool.builtIn': is(true) } },
];

/** Even a read can carry data out, or reach a stranger. These hold whatever the tenant's own rules allow, and lift no deny. */
const guards: Rule[] = [
  {
    id: 'strangers',
    ask: '*',
    when: { ...tainted, readers: { optional: true, origin: 'untrusted' } },
    reason: 'This goes to someone whom neither the person nor a trusted record named.',
  },
  {
    id: 'leaks',
    ask: '*',
    when: { 'run.private': is(true), readers: { optional: true, entitled: false } },
    reason: 'This may show private data to someone who may not read it.',
  },
  ...['url', 'query'].map(
    (arg): Rule => ({
      id: `leaks-by-${arg}`,
      ask: '*',
      when: {
        'tool.kind': is('web'),
        'run.private': is(true),
        [`args.${arg}`]: { optional: true, not: { origin: 'request' } },
      },
      reason: 'What is sent to the web can carry private data out, unless the person wrote it.',
    }),
  ),
  {
    id: 'planted-addresses',
    ask: '*',
    when: { ...connected, ...write, ...tainted, addresses: { origin: 'untrusted' } },
    reason: 'This passes on an address or a link that a stranger may have planted.',
  },
];

const presets: Record<PresetName, Rule[]> = {
  'read-only': [reads, models, ...guards],
  supervised: [
    { ...reads, otherwise: 'ask', reason: 'A person approves each change.' },
    models,
    ...ownThings,
    ...guards,
  ],
  autonomous: [
    reads,
    models,
    ...ownThings,
    { id: 'sandbox', allow: 'shell.*', when: { 'tool.kind': is('shell') } },
    { id: 'unswayed', allow: '*', when: { 'run.tainted': is(false), 'tool.irreversible': is(false) } },
    { id: 'as-asked', allow: '*', when: { targets: { origin: 'request' } } },
    {
      id: 'anchored',
      allow: '*',
      when: { 'tool.irreversible': is(false), targets: { origin: ['request', 'trusted'] } },
      otherwise: 'ask',
      reason: 'Nothing shows that the person, and not a stranger, chose what this changes.',
    },
    ...guards,
  ],
};

export function rulesOfPreset(name: PresetName): Rule[] {
  return presets[name];
}

/** The preset's rules come last, so that the tenant's own keep their positions. */
export function withPresetRules({ preset, ...covenant }: Covenant = {}): Omit<Covenant, 'preset'> {
  if (!preset) return covenant;
  const added = presets[preset].map((rule) => ({ ...rule, id: PRESET_ID + rule.id }));
  return { ...covenant, rules: [...(covenant.rules ?? []), ...added] };
}

/** A preset's ask rules are a layer of their own, since in the covenant's an ask would let through what no rule allows. */
export function isGuard({ id, ask }: Rule): boolean {
  return ask !== undefined && id?.startsWith(PRESET_ID) === true;
}
