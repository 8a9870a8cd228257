/** The items whose text holds every word of the search, in any case. */
export function matching<Item>(items: Item[], search: string, textOf: (item: Item) => string): Item[] {
  const words = search.toLowerCase().split(/\s+/);
  return items.filter((item) => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
