import type { ReactNode } from 'react';
import styles from './rows.module.css';

/** A list for a flush card, whose items are too uneven for a table. Its children are `<li>`. */
export function Rows({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <ul className={styles.rows} aria-label={label}>
      {children}
    </ul>
  );
}
