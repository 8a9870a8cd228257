import type { Caller } from '../access/credential.ts';

import type { TenantState } from '../state/tenant-state.ts';

export const DEFAULT_PAGE_ITEMS = 100;
const PAGE_BYTES = 4 * 1024 * 1024;
const VIEWS_AT_ONCE = 16;

export interface PageOf<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** The page for rows that were fetched with this limit. Rows that the viewer may not see are left out. */
export function pageOf<Item>(rows: { seq: number }[], limit: number, items: (Item | undefined)[]): PageOf<Item> {
  const last = rows[items.length - 1];
  const more = last && (items.length < rows.length || rows.length === limit);
  return { items: items.filter((item) => item !== undefined), nextCursor: more ? `${last.seq}` : null };
}

/** As `pageOf`, for views that carry users' text. The page ends early once it is large. */
export async function viewPage<Item>(
  viewer: Caller,
  rows: { id: string; seq: number }[],
  limit: number,
  view: (state: TenantState, viewer: Caller, id: string) => Item | undefined,
): Promise<PageOf<Item>> {
  const items: (Item | undefined)[] = [];
  // Views are made a few at a time, and more at once only while they prove small.
  for (let bytes = 0, atOnce = 1; items.length < rows.length && bytes < PAGE_BYTES; ) {
    const some = rows.slice(items.length, items.length + atOnce);
    const views = await Promise.all(some.map(({ id }) => viewer.step((state) => view(state, viewer, id))));
    const added = JSON.stringify(views).length;
    items.push(...views);
    bytes += added;
    atOnce = added < PAGE_BYTES / 16 ? Math.min(2 * atOnce, VIEWS_AT_ONCE) : 1;
  }
  return pageOf(rows, limit, items);
}
