import { Brain, Download, Plus, Search, SearchX, Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { MemoryEnvelope } from '#contracts/memory-envelope';
import { api, usePages } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { DownloadButton } from '../../ui/download-button.tsx';
import { Checkbox, Input } from '../../ui/form.tsx';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { More } from '../../ui/table.tsx';
import { Forget, Import, type Whose, Write } from './changes.tsx';
import { Entry } from './entry.tsx';
import styles from './memory.module.css';

type Asked = { to: 'write'; memory?: MemoryEnvelope } | { to: 'forget'; memory: MemoryEnvelope } | { to: 'import' };

/** One owner's memories. The ledger records every reading, so this is not live, and searches only when asked. */
export function Shelf({ whose, title }: { whose: Whose; title: ReactNode }): ReactNode {
  const [query, setQuery] = useState<string>();
  const [history, setHistory] = useState(false);
  const [asked, ask] = useState<Asked>();
  const memories = usePages(
    'listMemories',
    { query: { ...whose, query, history, newestFirst: true, limit: 50 } },
    { keep: true },
  );
  const dialog = { whose, onClose: () => ask(undefined) };

  const actions = (
    <>
      <Button icon={Upload} onClick={() => ask({ to: 'import' })}>
        Import
      </Button>
      <DownloadButton
        icon={Download}
        name={whose.knowledge ? 'knowledge.jsonl' : 'memories.jsonl'}
        send={() => api.send('exportMemories', { query: whose })}
      >
        Export
      </DownloadButton>
      <Button kind="primary" icon={Plus} onClick={() => ask({ to: 'write' })}>
        Add
      </Button>
    </>
  );
  const empty = query ? (
    <Empty icon={SearchX} tone="neutral" title="No memory matches">
      A search goes by whole words. Try others.
    </Empty>
  ) : (
    <Empty icon={Brain} title="Nothing is remembered yet">
      Agents add memories as they work, and you can add your own.
    </Empty>
  );
  return (
    <Card flush title={title} actions={actions}>
      <search className={styles.search}>
        <form
          className={styles.bar}
          onSubmit={(event) => {
            event.preventDefault();
            setQuery(`${new FormData(event.currentTarget).get('query')}`.trim() || undefined);
          }}
        >
          <Input
            type="search"
            label="Search memories"
            hideLabel
            name="query"
            placeholder="Search memories"
            onChange={({ target }) => target.value || setQuery(undefined)}
          />
          <Button type="submit" icon={Search} label="Search" />
        </form>
        <Checkbox
          label="Also corrected and expired"
          checked={history}
          onChange={({ target }) => setHistory(target.checked)}
        />
      </search>
      <Loaded query={memories} empty={empty}>
        {(all) => (
          <Rows label="Memories">
            {all.map((memory) => (
              <Entry
                key={memory.id}
                memory={memory}
                onCorrect={() => ask({ to: 'write', memory })}
                onForget={() => ask({ to: 'forget', memory })}
              />
            ))}
          </Rows>
        )}
      </Loaded>
      <More pages={memories} />
      {asked?.to === 'write' && <Write {...dialog} old={asked.memory} />}
      {asked?.to === 'forget' && <Forget {...dialog} memory={asked.memory} />}
      {asked?.to === 'import' && <Import {...dialog} />}
    </Card>
  );
}
