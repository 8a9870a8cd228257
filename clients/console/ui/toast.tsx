import { CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { createStore } from '../data/store.ts';
import { Button } from './button.tsx';
import { Text } from './text.tsx';

const SHOWN_MS = 5000;
const AT_ONCE = 3;

const toasts = createStore<{ id: number; message: string; tone: 'good' | 'bad' }[]>([]);
let lastId = 0;

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

/** Good news goes by itself. Bad news stays until it is dismissed. */
export function toast(message: string, tone: 'good' | 'bad' = 'good'): void {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, message, tone }].slice(-AT_ONCE));
  if (tone === 'good') setTimeout(dismiss, SHOWN_MS, id);
}

export function Toasts(): ReactNode {
  return (
    <div className="toasts" role="status">
      {toasts.use().map(({ id, message, tone }) => (
        <div key={id} className="toast" data-tone={tone}>
          {tone === 'good' ? <CircleCheck /> : <CircleAlert />}
          <span>
            <Text>{message}</Text>
          </span>
          <Button kind="quiet" icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
