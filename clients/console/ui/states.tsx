// What stands in for content: while it loads, when there is none, and when it failed.
import { CircleAlert, CircleCheck, Info, type LucideIcon, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf, Refused } from '../../sdk/errors.ts';
import type { Tone } from './badge.tsx';
import { Button } from './button.tsx';
import { Text } from './text.tsx';

export function Skeleton({ lines = 4 }: { lines?: number }): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      {[...Array(lines).keys()].map((line) => (
        <span key={line} />
      ))}
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  tone?: Tone;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, tone = 'accent', action, children }: EmptyProps): ReactNode {
  return (
    <div className="state" data-tone={tone}>
      <Icon />
      <strong>{title}</strong>
      {children && <div className="quiet">{children}</div>}
      {action}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?(): void }): ReactNode {
  const detail = <Text lines>{messageOf(error)}</Text>;
  if (error instanceof Refused && error.status === 404)
    return (
      <Empty icon={SearchX} tone="neutral" title="Not found">
        {detail}
      </Empty>
    );
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        tone="bad"
        title="This could not be loaded"
        action={retry && <Button onClick={() => retry()}>Try again</Button>}
      >
        {detail}
      </Empty>
    </div>
  );
}

const ICONS: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({
  tone = 'info',
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children?: ReactNode;
}): ReactNode {
  const Icon = ICONS[tone] ?? Info;
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon />
      <div className="stack tight">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}

/** Why a change failed. Nothing, if it did not. */
export function ErrorNotice({ error }: { error: unknown }): ReactNode {
  return error ? (
    <Notice tone="bad">
      <Text lines>{messageOf(error)}</Text>
    </Notice>
  ) : null;
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: unknown; refetch(): unknown };
  /** Shown for a list with no items. */
  empty?: ReactNode;
  lines?: number;
  children(data: Data): ReactNode;
}

/** A query in each of its states. What was once loaded stays on screen if reading it again fails, and says so. */
export function Loaded<Data>({
  query: { data, error, refetch },
  empty,
  lines,
  children,
}: LoadedProps<Data>): ReactNode {
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : <Skeleton lines={lines} />;
  const isEmpty = (Object(data).items ?? data)?.length === 0;
  return (
    <>
      {Boolean(error) && (
        <Notice tone="warn" title="This may be out of date">
          <Text>{messageOf(error)}</Text>
        </Notice>
      )}
      {empty && isEmpty ? empty : children(data)}
    </>
  );
}
