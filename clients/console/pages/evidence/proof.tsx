import { Check as Tick } from 'lucide-react';
import type { ReactNode } from 'react';
import { CodeBlock, Id } from '../../ui/copy.tsx';
import { counted, number } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Notice } from '../../ui/states.tsx';
import type { Check, Proven } from './check.ts';
import styles from './evidence.module.css';

function Step({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <li>
      <Tick />
      <div>
        <strong>{title}</strong>
        <div className="quiet">{children}</div>
      </div>
    </li>
  );
}

export function ProofCard({ proven, check }: { proven: Proven; check: Check }): ReactNode {
  return (
    <Card title="Proof, checked in this browser">
      {check.sound ? (
        <>
          <ol className={`plain-list ${styles.steps}`}>
            <Step title="The event hashes to its leaf">
              <Id what="the leaf’s hash">{check.leaf}</Id>
            </Step>
            <Step title={`A path of ${counted(proven.proof.length, 'hash', 'hashes')} leads to the root`}>
              <Id what="the root">{check.head.root}</Id> of {counted(check.head.size, 'event')}
            </Step>
            <Step title="The checkpoint with that root is signed">Ed25519, by the key below</Step>
            {proven.payload && (
              <Step title="The payload is the one that was recorded">With its salt, it has the event’s hash</Step>
            )}
          </ol>
          <p className="small">
            <strong>This shows</strong> that the holder of the key signed a ledger with exactly this event at position{' '}
            {number(Number(proven.event.seq))}.
          </p>
          <p className="small quiet">
            <strong>It does not show</strong> that the event is true, that a search left nothing out, or that no other
            history was signed. And this page came from the same server. For proof that does not rest on it, export the
            evidence and verify it elsewhere.
          </p>
        </>
      ) : (
        <Notice tone="bad" title="The proof does not hold">
          Keep what the server sent, below, and tell your operator.
        </Notice>
      )}
      <details>
        <summary className="small">What the server sent</summary>
        <CodeBlock what="the proof">{JSON.stringify(proven, null, 2)}</CodeBlock>
      </details>
    </Card>
  );
}
