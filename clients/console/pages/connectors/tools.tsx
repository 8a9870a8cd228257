import { SearchX, Wrench } from 'lucide-react';
import { type ReactNode, useDeferredValue, useEffect, useState } from 'react';
import type { OfferedTool } from '#contracts/operations/tools';
import { usePages } from '../../data/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Input } from '../../ui/form.tsx';
import { counted, number } from '../../ui/format.ts';
import { Gradual } from '../../ui/gradual.tsx';
import { Card, Facts } from '../../ui/page.tsx';
import { Schema } from '../../ui/schema.tsx';
import { matching } from '../../ui/search.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Text } from '../../ui/text.tsx';

function Access({ of: { access } }: { of: OfferedTool }): ReactNode {
  return access === 'read' ? <Badge>Reads</Badge> : <Badge tone="info">Writes</Badge>;
}

function Tool({ tool, onClose }: { tool: OfferedTool; onClose(): void }): ReactNode {
  const { name, description, idempotent, trusted, input } = tool;
  const facts = {
    Name: (
      <code>
        <Text>{name}</Text>
      </code>
    ),
    Access: <Access of={tool} />,
    'Safe to send again': idempotent ? 'Yes' : 'No',
    'Trusted fields': trusted && (
      <code>
        <Text>{trusted.join(', ')}</Text>
      </code>
    ),
    'Agents are told': description && (
      <Text lines fold={2000}>
        {description}
      </Text>
    ),
  };
  return (
    <Dialog wide title="Tool" onClose={onClose}>
      <Facts facts={facts} />
      <h3>Arguments</h3>
      <Schema schema={input} />
    </Dialog>
  );
}

/** All of a connector's tools are read, so that a search covers them all. */
export function Tools({ connector }: { connector: string }): ReactNode {
  const tools = usePages('listTools', { query: { connector, limit: 1000 } });
  const { hasNextPage, isFetching, isError, fetchNextPage, data = [] } = tools;
  useEffect(
    () => void (hasNextPage && !isFetching && !isError && fetchNextPage()),
    [hasNextPage, isFetching, isError, fetchNextPage],
  );
  const [search, setSearch] = useState('');
  const [open, setOpen] = useState<OfferedTool>();
  const found = matching(data, useDeferredValue(search), ({ name, description = '' }) => `${name} ${description}`);

  const columns: Column<OfferedTool>[] = [
    {
      header: 'Tool',
      width: '30%',
      cell: (tool) => (
        <button type="button" className="link" onClick={() => setOpen(tool)}>
          <code>
            <Text>{tool.name}</Text>
          </code>
        </button>
      ),
    },
    { header: 'Access', width: '6rem', cell: (tool) => <Access of={tool} /> },
    {
      header: 'Description',
      deskOnly: true,
      cell: ({ description = '' }) => (
        <span className="quiet">
          <Text lines clip={140}>
            {description}
          </Text>
        </span>
      ),
    },
  ];
  const count = `${search ? `${number(found.length)} of ` : ''}${counted(data.length, 'tool')}${hasNextPage ? ' so far' : ''}`;
  return (
    <Card
      flush
      title={<span role="status">{tools.data ? count : 'Tools'}</span>}
      actions={
        <Input
          type="search"
          label="Search tools"
          hideLabel
          placeholder="Search tools"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      }
    >
      <Loaded query={tools} empty={<Empty icon={Wrench} title="It offers no tools" />}>
        {() =>
          found.length === 0 ? (
            <Empty icon={SearchX} tone="neutral" title="No tool matches" />
          ) : (
            <Gradual items={found}>
              {(rows) => <Table label="Tools" rows={rows} columns={columns} keyOf={({ name }) => name} />}
            </Gradual>
          )
        }
      </Loaded>
      {open && <Tool tool={open} onClose={() => setOpen(undefined)} />}
    </Card>
  );
}
