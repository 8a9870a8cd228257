import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Button } from './button.tsx';

export interface Column<Row> {
  /** Empty for a column of buttons. */
  header: string;
  cell(row: Row): ReactNode;
  numeric?: boolean;
  /** As in CSS. */
  width?: string;
  /** Left out on a phone, so it must be on the row's own page too. */
  deskOnly?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string | number;
  /** Makes the whole row a link, named by its first cell. */
  hrefOf?(row: Row): string;
}

export function Table<Row>({ label, columns, rows, keyOf, hrefOf }: TableProps<Row>): ReactNode {
  const look = ({ numeric, deskOnly }: Column<Row>): object => ({
    'data-numeric': numeric,
    className: deskOnly ? 'desk-only' : undefined,
  });
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.header} scope="col" style={{ width: column.width }} {...look(column)}>
              {column.header || <span className="unseen">Actions</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map((column, index) => (
              <td key={column.header} data-label={column.header} {...look(column)}>
                <div>
                  {index === 0 && hrefOf ? (
                    <Link href={hrefOf(row)} className="row-link">
                      {column.cell(row)}
                    </Link>
                  ) : (
                    column.cell(row)
                  )}
                </div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The end of a list from `usePages`. Nothing, once all of it is shown. */
export function More({ pages }: { pages: UseInfiniteQueryResult<unknown> }): ReactNode {
  if (!pages.hasNextPage) return null;
  return (
    <div className="more">
      <Button busy={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}
