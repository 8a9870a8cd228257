import { useState } from 'react';
import type { RunView } from '#contracts/views';

interface Unmoved {
  rows: RunView[];
  /** How many newer runs are held back. */
  newer: number;
  catchUp(): void;
}

/**
 * While any row has a button that cancels at one tap, no row moves: newer runs are held back, and one that has left the
 * list keeps its place. `view` names the filters, and is undefined until the list has been read with them.
 */
export function useUnmoved(latest: RunView[], view: string | undefined): Unmoved {
  const [seen, setSeen] = useState<{ view?: string; latest?: RunView[]; rows: RunView[] }>({ rows: [] });
  const isHeld = view !== undefined && seen.view === view && seen.rows.some(({ canCancel }) => canCancel);
  const kept = isHeld ? seen.rows : [];
  const current = new Map(latest.map((run) => [run.id, run]));
  const unseen = latest.filter(({ id }) => !kept.some((run) => run.id === id));
  const older = unseen.filter(({ openedAt }) => openedAt <= (kept.at(-1)?.openedAt ?? openedAt));
  const rows = [...kept.map((run) => current.get(run.id) ?? run), ...older];
  if (view !== undefined && (seen.view !== view || seen.latest !== latest)) setSeen({ view, latest, rows });
  return { rows, newer: unseen.length - older.length, catchUp: () => setSeen({ view, latest, rows: latest }) };
}
