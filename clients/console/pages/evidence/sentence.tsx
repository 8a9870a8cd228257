import { Fragment, type ReactNode } from 'react';
import type { EvidenceEvent } from '#contracts/events';
import { type Verdict, verdictOf } from '#contracts/proof/verdicts';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './evidence.module.css';
import { WORDINGS } from './wording.ts';

const PEOPLE = ['actor', 'owner', 'holder', 'approvers'];
/** No person's name can begin with `sluice:`. */
const OURS: Record<string, string> = {
  'sluice:system': 'Sluice',
  'sluice:operator': 'the operator',
  'sluice:agent': 'an agent',
  'sluice:connection': 'a connected client',
  'sluice:eval': 'an eval',
};

function Field({ name, value }: { name: string; value: unknown }): ReactNode {
  return [value].flat().map((item, at) => {
    const text = String(item);
    const ours = PEOPLE.includes(name) && text.startsWith('sluice:') && OURS[text.split('/')[0] as string];
    return (
      <Fragment key={text}>
        {at > 0 && ', '}
        {ours ? (
          <span className={styles.ours}>{ours}</span>
        ) : typeof item === 'number' ? (
          text
        ) : (
          <strong>
            <Text clip={80}>{text}</Text>
          </strong>
        )}
      </Fragment>
    );
  });
}

/** What happened, in a line. Names are set apart from the words around them, so that none can pass for those. */
export function Sentence({ event }: { event: EvidenceEvent }): ReactNode {
  const wording = Object.hasOwn(WORDINGS, event.type) ? WORDINGS[event.type] : undefined;
  const words = typeof wording === 'function' ? wording(event as never) : (wording ?? 'An event of the type {type}');
  return (
    <span className={styles.sentence} data-own-start={words.startsWith('{') || undefined}>
      {words.split(/(\{\w+\})/).map((part) => {
        const name = part.slice(1, -1);
        return part.startsWith('{') ? <Field key={name} name={name} value={Object(event)[name]} /> : part;
      })}
    </span>
  );
}

export const VERDICT_LOOKS: Record<Verdict, [words: string, Tone]> = {
  admitted: ['Admitted', 'accent'],
  denied: ['Denied', 'bad'],
  asked: ['Asked', 'warn'],
  approved: ['Approved', 'good'],
  rejected: ['Rejected', 'bad'],
  lapsed: ['Lapsed', 'neutral'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  unknown: ['Outcome unknown', 'warn'],
  confirmed: ['Confirmed', 'good'],
  refuted: ['Refuted', 'bad'],
};

export function VerdictBadges({ event }: { event: EvidenceEvent }): ReactNode {
  const verdict = verdictOf(event);
  return (
    <>
      {verdict && <Badge tone={VERDICT_LOOKS[verdict][1]}>{VERDICT_LOOKS[verdict][0]}</Badge>}
      {event.eval && <Badge title="Only calls of models were really made">Eval</Badge>}
    </>
  );
}
