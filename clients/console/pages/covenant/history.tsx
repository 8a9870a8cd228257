import { RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import type { CovenantChange, CovenantVersion } from '#contracts/operations/covenant-versions';
import { useApi, usePages } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/copy.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Diff } from '../../ui/diff.tsx';
import { dateTime } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { type Column, More, Table } from '../../ui/table.tsx';
import { Segments } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { useDraft } from './draft.ts';
import { Terms } from './terms.tsx';
import { differenceOf, textOf } from './text.ts';

export function History({ current }: { current: CovenantVersion }): ReactNode {
  const versions = usePages('listCovenantVersions', {}, { live: true });
  const columns: Column<CovenantChange>[] = [
    {
      header: 'Version',
      cell: ({ version }) => (
        <>
          Version {version} {version === current.version && <Badge tone="accent">In force</Badge>}
        </>
      ),
    },
    { header: 'By', cell: ({ actor }) => <Text>{actor}</Text> },
    { header: 'When', cell: ({ time }) => dateTime(time) },
  ];
  return (
    <Card flush>
      <Loaded query={versions}>
        {(rows) => (
          <Table
            label="Versions"
            rows={rows}
            columns={columns}
            keyOf={({ version }) => version}
            hrefOf={({ version }) => `/covenant/history/${version}`}
          />
        )}
      </Loaded>
      <More pages={versions} />
    </Card>
  );
}

function Comparison({ before, after }: { before?: CovenantVersion; after: CovenantVersion }): ReactNode {
  const lines = differenceOf(textOf(before?.covenant ?? {}), textOf(after.covenant));
  const added = ({ template, modules }: Partial<CovenantVersion> = {}): string =>
    JSON.stringify([template, modules ?? []]);
  return (
    <>
      {lines.length > 0 ? <Diff lines={lines} /> : <p className="quiet">Your own rules and limits are the same.</p>}
      {added(before) !== added(after) && (
        <p className="quiet">
          The operator's template or modules differ. Restoring a version leaves those as they are.
        </p>
      )}
    </>
  );
}

function Restore({ of, current }: { of: CovenantVersion; current: CovenantVersion }): ReactNode {
  const { can } = useSession();
  const [draft, keep] = useDraft();
  const [isAsking, setAsking] = useState(false);
  const [, navigate] = useLocation();
  async function restore(): Promise<void> {
    keep({ text: textOf(of.covenant), replaces: current.version });
    navigate('/covenant/edit');
  }
  return (
    <>
      <Button icon={RotateCcw} onClick={() => (draft ? setAsking(true) : restore())}>
        {can('tenant.apply') ? 'Restore this version' : 'Try this version'}
      </Button>
      {isAsking && (
        <Confirm
          title="Replace your draft?"
          action="Replace it"
          danger
          onClose={() => setAsking(false)}
          onConfirm={restore}
        >
          <p>Version {of.version} opens in the editor, in place of your unsaved draft.</p>
        </Confirm>
      )}
    </>
  );
}

const VIEWS = { change: 'What it changed', since: 'Changes since', text: 'Text' };

export function Version({ version, current }: { version: number; current: CovenantVersion }): ReactNode {
  const [view, setView] = useState<keyof typeof VIEWS>('change');
  const asked = useApi('getCovenant', { query: { version } });
  const previous = useApi('getCovenant', { query: { version: version - 1 } }, { enabled: version > 1 });
  return (
    <Loaded query={asked}>
      {(shown) => (
        <>
          <Card
            title={
              <span className="row">
                Version {version}
                {version === current.version && <Badge tone="accent">In force</Badge>}
              </span>
            }
            actions={version !== current.version && <Restore of={shown} current={current} />}
          >
            <div className="row spread">
              <Segments label="View" options={VIEWS} value={view} onChange={setView} />
              <span className="quiet small">
                By <Text>{shown.actor}</Text>, {dateTime(shown.time)}
              </span>
            </div>
            {view === 'change' &&
              (version > 1 ? (
                <Loaded query={previous}>{(before) => <Comparison before={before} after={shown} />}</Loaded>
              ) : (
                <Comparison after={shown} />
              ))}
            {view === 'since' && <Comparison before={shown} after={current} />}
            {view === 'text' && <CodeBlock what="the covenant">{textOf(shown.covenant)}</CodeBlock>}
          </Card>
          <Terms terms={shown} />
        </>
      )}
    </Loaded>
  );
}
