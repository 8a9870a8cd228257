import type { ReactNode } from 'react';
import { useAction, usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Diff } from '../../ui/diff.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { ErrorNotice, Loaded, Notice } from '../../ui/states.tsx';
import { More } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';

/** Accepting names the hashes of the definitions on screen, so nothing is accepted unseen. */
export function Held({ connector }: { connector: string }): ReactNode {
  const mayAccept = useSession().can('tenant.apply');
  const held = usePages('listHeldTools', { query: { connector, limit: 20 } });
  const accept = useAction('acceptTools', { done: 'Accepted' });
  const all = held.data?.map(({ hash }) => hash) ?? [];
  const button = (words: string, hashes: string[]): ReactNode =>
    mayAccept && (
      <Button small disabled={accept.isPending} onClick={() => accept.mutate({ body: { hashes } })}>
        {words}
      </Button>
    );
  return (
    <>
      <Notice tone="warn" title="Some definitions wait to be accepted">
        A model reads a tool's definition as instructions. The upstream has changed these, so they cannot be called
        until an admin accepts them.
      </Notice>
      <ErrorNotice error={accept.error} />
      <Card flush title="Held tools" actions={all.length > 1 && button(`Accept these ${all.length}`, all)}>
        <Loaded query={held}>
          {(tools) => (
            <Rows label="Held tools">
              {tools.map(({ tool, change, hash, diff }) => (
                <li key={tool} className="stack">
                  <div className="row spread">
                    <span>
                      <code>
                        <Text>{tool}</Text>
                      </code>{' '}
                      <Badge tone="warn">{change === 'new' ? 'New' : 'Changed'}</Badge>
                    </span>
                    {button('Accept', [hash])}
                  </div>
                  <Diff lines={diff} />
                </li>
              ))}
            </Rows>
          )}
        </Loaded>
        <More pages={held} />
      </Card>
    </>
  );
}
