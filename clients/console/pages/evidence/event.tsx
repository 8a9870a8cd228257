import { Eye, ShieldAlert, ShieldCheck } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { EvidenceEvent } from '#contracts/events';
import { parseAnswer } from '../../../sdk/exact-json.ts';
import { useAction, useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { number } from '../../ui/format.ts';
import { Card, PageHeader } from '../../ui/page.tsx';
import { ErrorNotice, Loaded, Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { Value } from '../../ui/value.tsx';
import { type Check, checkEvent, type Proven } from './check.ts';
import { Details } from './details.tsx';
import styles from './evidence.module.css';
import { lastSearch } from './filter.ts';
import { LedgerKey, type Trust, useTrust } from './key.tsx';
import { ProofCard } from './proof.tsx';
import { Sentence, VerdictBadges } from './sentence.tsx';

function back(): { href: string; label: string } {
  return { href: `/evidence${lastSearch.get()}`, label: 'Evidence' };
}

function Standing({ check, standing }: { check: Check; standing: Trust['standing'] }): ReactNode {
  if (!check.sound || standing === 'changed')
    return (
      <Badge tone="bad" icon={ShieldAlert}>
        Not verified
      </Badge>
    );
  if (standing === 'checking') return null;
  if (standing === 'unpinned')
    return (
      <Badge tone="info" icon={ShieldCheck}>
        Verified with the server’s key
      </Badge>
    );
  return (
    <Badge tone="good" icon={ShieldCheck}>
      Verified with your pinned key
    </Badge>
  );
}

function Disclosed({ proven: { payload, erased }, check }: { proven: Proven; check: Check }): ReactNode {
  if (erased) return <p className="quiet">It was erased. The event and its proof are as they were.</p>;
  if (!payload) return <p className="quiet">It was not kept, or is of a kind that is never disclosed.</p>;
  if (!check.sound) return <p className="quiet">It is not shown, because the proof does not hold.</p>;
  // As a result, so that no number in it is rounded.
  return <Value value={Object(parseAnswer(`{"result":${payload.text}}`)).result} />;
}

function ProvenEvent({ seq, first }: { seq: number; first: Proven }): ReactNode {
  const { tenant, can } = useSession();
  // A disclosure is recorded, so it is never repeated by a refetch.
  const disclosure = useAction('proveInclusion');
  const proven = disclosure.data ?? first;
  const check = useMemo(() => checkEvent(tenant, seq, proven), [tenant, seq, proven]);
  const trust = useTrust(proven.key);
  const event = proven.event as EvidenceEvent;

  return (
    <>
      <PageHeader
        title={`Event ${number(seq)}`}
        back={back()}
        badges={
          <>
            <VerdictBadges event={event} />
            <Standing check={check} standing={trust.standing} />
          </>
        }
        description={<Sentence event={event} />}
      />
      {!check.sound && (
        <Notice tone="bad" title="Do not rely on this event">
          <Text>{check.fault}</Text>
        </Notice>
      )}
      <div className={styles.columns}>
        <div className="stack">
          <Card title="What was recorded">
            <Details event={event} />
          </Card>
          {'payloadHash' in event && can('evidence.disclose') && (
            <Card title="Payload">
              {disclosure.data ? (
                <Disclosed proven={proven} check={check} />
              ) : (
                <>
                  <p className="quiet small">
                    The ledger holds only its hash. Reading it is recorded there, under your name.
                  </p>
                  <ErrorNotice error={disclosure.error} />
                  <div className="row">
                    <Button
                      icon={Eye}
                      busy={disclosure.isPending}
                      onClick={() => disclosure.mutate({ params: { seq }, query: { disclose: true } })}
                    >
                      Disclose the payload
                    </Button>
                  </div>
                </>
              )}
            </Card>
          )}
        </div>
        <div className="stack">
          <ProofCard proven={proven} check={check} />
          <Card title="The ledger’s key">
            <LedgerKey verifierKey={proven.key} trust={trust} />
          </Card>
        </div>
      </div>
    </>
  );
}

export function EventPage({ seq }: { seq: number }): ReactNode {
  const proven = useApi('proveInclusion', { params: { seq } });
  return (
    <>
      {!proven.data && <PageHeader title="Event" back={back()} />}
      <Loaded query={proven} lines={8}>
        {(first) => <ProvenEvent seq={seq} first={first} />}
      </Loaded>
    </>
  );
}
