import { type ReactNode, useState } from 'react';
import { Button } from './button.tsx';
import { number } from './format.ts';

interface GradualProps<Item> {
  items: Item[];
  step?: number;
  children(shown: Item[]): ReactNode;
}

/** A long list that is all at hand, drawn a part at a time. It says how much is left. */
export function Gradual<Item>({ items, step = 50, children }: GradualProps<Item>): ReactNode {
  const [shown, setShown] = useState(step);
  return (
    <>
      {children(items.slice(0, shown))}
      {items.length > shown && (
        <div className="more">
          <Button onClick={() => setShown(2 * shown)}>Show more ({number(items.length - shown)} left)</Button>
        </div>
      )}
    </>
  );
}
