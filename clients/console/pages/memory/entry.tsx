import { Lock, Pencil, ShieldCheck, Trash2, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { MemoryEnvelope } from '#contracts/memory-envelope';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Text } from '../../ui/text.tsx';
import { Time } from '../../ui/time.tsx';
import styles from './memory.module.css';

const ORIGINS = {
  trusted: (
    <Badge tone="good" icon={ShieldCheck} title="Its writer had read nothing untrusted">
      Trusted
    </Badge>
  ),
  untrusted: (
    <Badge tone="warn" icon={TriangleAlert} title="An outsider could have written it. Recalling it taints a run">
      Untrusted
    </Badge>
  ),
};

export function Entry({
  memory,
  onCorrect,
  onForget,
}: {
  memory: MemoryEnvelope;
  onCorrect(): void;
  onForget(): void;
}): ReactNode {
  const { text, origin, runId, at, recordedAt, expiresAt, supersedes, supersededAt, subject, thread, name } = memory;
  return (
    <li className={styles.entry}>
      <div className="stack tight">
        <p className={supersededAt ? 'quiet' : undefined}>
          <Text lines fold={600}>
            {text}
          </Text>
        </p>
        <div className={styles.about}>
          {ORIGINS[origin]}
          {memory.private && (
            <Badge tone="info" icon={Lock} title="Recalling it makes a run private">
              Private
            </Badge>
          )}
          {supersededAt && (
            <Badge>
              Replaced <Time at={supersededAt} />
            </Badge>
          )}
          <span>
            {supersedes ? 'Corrected' : 'Recorded'} <Time at={recordedAt} />
            {runId && (
              <>
                {' '}
                by <Link href={`/runs/${runId}`}>a run</Link>
              </>
            )}
          </span>
          {at !== recordedAt && (
            <span>
              Happened <Time at={at} />
            </span>
          )}
          {expiresAt && (
            <span>
              Expiry: <Time at={expiresAt} />
            </span>
          )}
          {subject && (
            <span>
              About <Text>{subject}</Text>
            </span>
          )}
          {thread && (
            <span>
              In <Text>{thread}</Text>
            </span>
          )}
          {name && (
            <span>
              Called <Text>{name}</Text>
            </span>
          )}
        </div>
      </div>
      {!supersededAt && <Button kind="quiet" small icon={Pencil} label="Correct" onClick={onCorrect} />}
      <Button kind="quiet" small icon={Trash2} label="Forget" onClick={onForget} />
    </li>
  );
}
