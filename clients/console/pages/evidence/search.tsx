import { Download, ScrollText, SearchX } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import type { EvidenceEvent } from '#contracts/events';
import { usePages } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { useCommands } from '../../ui/commands.ts';
import { dateTime, number } from '../../ui/format.ts';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { More } from '../../ui/table.tsx';
import { Segments } from '../../ui/tabs.tsx';
import styles from './evidence.module.css';
import { ExportDialog } from './export.tsx';
import { lastSearch, useSearch } from './filter.ts';
import { FilterChips, FilterForm } from './filter-form.tsx';
import { Sentence, VerdictBadges } from './sentence.tsx';

const PAGE_EVENTS = 50;
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

function EventsByDay({ events }: { events: EvidenceEvent[] }): ReactNode {
  const days = new Map<string, EvidenceEvent[]>();
  for (const event of events) {
    const name = day.format(new Date(event.time));
    days.set(name, [...(days.get(name) ?? []), event]);
  }
  return [...days].map(([name, ofDay]) => (
    <section key={name} className={styles.day}>
      <h2>{name}</h2>
      <ol className="plain-list">
        {ofDay.map((event) => (
          <li key={event.seq}>
            <Link href={`/evidence/${event.seq}`} className={`list-link ${styles.event}`}>
              <time dateTime={event.time} title={dateTime(event.time)}>
                {clock.format(new Date(event.time))}
              </time>
              <Sentence event={event} />
              <span className={styles.badges}>
                <VerdictBadges event={event} />
              </span>
              <span className={styles.seq}>
                {'runId' in event && event.runId && `run ${event.runId.replace('run_', '').slice(0, 6)}…`}
              </span>
              <span className={styles.seq}>#{number(event.seq)}</span>
            </Link>
          </li>
        ))}
      </ol>
    </section>
  ));
}

export function SearchPage(): ReactNode {
  const { filter, order, search } = useSearch();
  const [isExporting, setExporting] = useState(false);
  const events = usePages(
    'listEvents',
    { query: { ...filter, order, limit: PAGE_EVENTS } },
    { live: true, keep: true },
  );
  useEffect(() => lastSearch.set(location.search));
  const isFiltered = Object.keys(filter).length > 0;
  useCommands([{ title: 'Export evidence', keys: 'x', icon: Download, run: () => setExporting(true) }]);

  const nothing = isFiltered ? (
    <Empty
      icon={SearchX}
      tone="neutral"
      title="No event fits"
      action={<Button onClick={() => search({})}>Clear the filters</Button>}
    >
      An event must fit every filter, and a name must match exactly.
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="Nothing has happened yet" />
  );
  return (
    <>
      <PageHeader
        title="Evidence"
        description="Everything that was decided and done, in a signed ledger. Open an event to check its proof."
        actions={
          <Button kind="primary" icon={Download} onClick={() => setExporting(true)}>
            Export
          </Button>
        }
      />
      <Card>
        <FilterForm filter={filter} onSearch={search} />
      </Card>
      <div className="row spread">
        {isFiltered ? (
          <FilterChips filter={filter} onSearch={search} />
        ) : (
          <span className="quiet small">All events</span>
        )}
        <Segments
          label="Order"
          options={{ newest: 'Newest first', oldest: 'Oldest first' }}
          value={order}
          onChange={(next) => search(filter, next)}
        />
      </div>
      <Card flush>
        <div aria-busy={events.isPlaceholderData} className={styles.results}>
          <Loaded query={events} empty={nothing} lines={8}>
            {(items) => <EventsByDay events={items as EvidenceEvent[]} />}
          </Loaded>
        </div>
        <More pages={events} />
      </Card>
      {isExporting && <ExportDialog filter={filter} onClose={() => setExporting(false)} />}
    </>
  );
}
