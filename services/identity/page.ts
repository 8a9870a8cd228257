export interface Slice {
  offset: number;
  limit: number;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** The page for items that start at the slice's offset, and run past its limit if there are more. */
export function pageOf<Item>(items: Item[], { offset, limit }: Slice): Page<Item> {
  return { items: items.slice(0, limit), nextCursor: items.length > limit ? `${offset + limit}` : null };
}
