import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { Text } from './text.tsx';
import { toast } from './toast.tsx';

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => toast('Copied'),
      () => toast('This browser did not allow copying.', 'bad'),
    );
  return <Button kind="quiet" small icon={Copy} label={`Copy ${what}`} onClick={copy} />;
}

/** An id or a hash, by its two ends unless `whole`. All of it is copied. */
export function Id({
  children: id,
  what = 'id',
  whole,
}: {
  children: string;
  what?: string;
  whole?: boolean;
}): ReactNode {
  return (
    <span className="copyable">
      <code title={id}>
        <Text>{whole || id.length <= 16 ? id : `${id.slice(0, 8)}…${id.slice(-6)}`}</Text>
      </code>
      <CopyButton text={id} what={what} />
    </span>
  );
}

/** A command, a link or a file, to be copied. */
export function CodeBlock({ children: text, what = 'this' }: { children: string; what?: string }): ReactNode {
  return (
    <div className="code-block">
      <pre>
        <Text lines fold={4000}>
          {text}
        </Text>
      </pre>
      <CopyButton text={text} what={what} />
    </div>
  );
}
