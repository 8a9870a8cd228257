// A covenant that is being edited. It stays in this browser, for this person and tenant, until it is saved or discarded.
import { useSession } from '../../data/session.ts';
import { createStore, type Store } from '../../data/store.ts';

export interface Draft {
  text: string;
  /** The version that was in force when it was begun. */
  replaces: number;
}

/** Neither the person nor the tenant changes while the page is open. */
let store: Store<Draft | null> | undefined;

export function useDraft(): [Draft | null, (draft: Draft | null) => void] {
  const { tenant, subject } = useSession();
  const key = `sluice.covenant-draft/${tenant}/${subject}`;
  store ??= createStore<Draft | null>(JSON.parse(localStorage.getItem(key) ?? 'null'));
  const { use, set } = store;
  function keep(draft: Draft | null): void {
    set(draft);
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
  }
  return [use(), keep];
}
