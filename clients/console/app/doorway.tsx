import type { ReactNode } from 'react';
import { Card } from '../ui/page.tsx';

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <img src="/icon.svg" alt="" />
      Sluice
    </span>
  );
}

/** A page for someone who is not yet inside a tenant. */
export function Doorway({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorway">
      <title>{`${title} · Sluice`}</title>
      <Brand />
      <Card>
        <h1>{title}</h1>
        {children}
      </Card>
    </main>
  );
}
