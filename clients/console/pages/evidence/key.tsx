// The ledger's key as this browser remembers it. A proof is worth only as much as the key that it is checked with.
import { Pin } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Handover } from '#contracts/ledger';
import { NoteVerifier } from '#contracts/proof/note';
import { originOf } from '#contracts/proof/statements';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/copy.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/form.tsx';
import { Notice, Skeleton } from '../../ui/states.tsx';
import { handsOver } from './check.ts';

const MOST_HANDOVERS = 500;

export interface Trust {
  standing: 'unpinned' | 'pinned' | 'handed over' | 'changed' | 'checking';
  pinned: string | null;
  pin(key: string): void;
}

export function useTrust(key: string | undefined): Trust {
  const { tenant } = useSession();
  const slot = `sluice.ledger-key.${tenant}`;
  const [pinned, setPinned] = useState(() => localStorage.getItem(slot));
  const query = { type: 'ledger.key_rotated', order: 'newest', limit: MOST_HANDOVERS } as const;
  const rotations = useApi('listEvents', { query }, { enabled: Boolean(key && pinned && pinned !== key) });

  function standing(): Trust['standing'] {
    if (!key) return 'checking';
    if (!pinned) return 'unpinned';
    if (pinned === key) return 'pinned';
    if (handsOver(pinned, key, (rotations.data?.items.toReversed() ?? []) as Handover[])) return 'handed over';
    return rotations.isFetching ? 'checking' : 'changed';
  }
  function pin(next: string): void {
    if (new NoteVerifier(next).name !== originOf(tenant))
      throw new Error('That is the key of another tenant’s ledger.');
    localStorage.setItem(slot, next);
    setPinned(next);
  }
  return { standing: standing(), pinned, pin };
}

export function KeyNotice({ standing }: Pick<Trust, 'standing'>): ReactNode {
  if (standing === 'checking') return <Skeleton lines={1} />;
  if (standing === 'pinned') return <Notice tone="good">This is the key that is pinned in this browser.</Notice>;
  if (standing === 'handed over')
    return (
      <Notice tone="good">
        The key was rotated. The one that you pinned signed a handover that leads to this one.
      </Notice>
    );
  if (standing === 'unpinned')
    return <Notice>The server gave this key itself. Pin it, and this browser will warn you if it changes.</Notice>;
  return (
    <Notice tone="bad" title="The key has changed, with no handover">
      Nothing signed by the key that you pinned leads to this one. The ledger may have been replaced, or restored from a
      backup. Get the key by a route you trust before you rely on it.
    </Notice>
  );
}

export function LedgerKey({
  verifierKey,
  trust: { standing, pinned, pin },
}: {
  verifierKey: string;
  trust: Trust;
}): ReactNode {
  const [isPinning, setPinning] = useState(false);
  const { tenant } = useSession();
  return (
    <>
      <KeyNotice standing={standing} />
      <CodeBlock what="the key">{verifierKey}</CodeBlock>
      {standing === 'changed' && (
        <>
          <h3>The key that you pinned</h3>
          <CodeBlock what="the pinned key">{pinned as string}</CodeBlock>
        </>
      )}
      <div className="row">
        <Button icon={Pin} onClick={() => setPinning(true)}>
          {pinned ? 'Pin another key' : 'Pin a key'}
        </Button>
      </div>
      {isPinning && (
        <Confirm
          title="Pin the ledger’s key"
          action="Pin this key"
          onClose={() => setPinning(false)}
          onConfirm={async (fields) => pin(String(fields.get('key')).trim())}
        >
          <TextArea
            label="Verifier key"
            name="key"
            mono
            required
            spellCheck={false}
            defaultValue={standing === 'changed' ? '' : verifierKey}
            hint={
              <>
                Best of all, paste one that reached you by another route, such as the operator’s{' '}
                <code>sluice audit key --tenant {tenant}</code>. It is kept in this browser only.
              </>
            }
          />
        </Confirm>
      )}
    </>
  );
}
