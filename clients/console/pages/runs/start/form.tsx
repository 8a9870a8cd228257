import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useLocation } from 'wouter';
import type { InputOf, ResponseOf } from '#contracts/operations';
import { uniqueText } from '../../../../sdk/exact-json.ts';
import { api } from '../../../data/api.ts';
import { Button } from '../../../ui/button.tsx';
import { ErrorNotice } from '../../../ui/states.tsx';

interface StartFormProps {
  action: string;
  /** What it throws is shown, and nothing is sent. */
  bodyOf(fields: FormData): InputOf<'openRun'>['body'];
  /** In place of going to the run. */
  onOpened?(run: ResponseOf<'openRun'>): void;
  beside?: ReactNode;
  children: ReactNode;
}

/** Sending the same thing again, as after a lost answer, opens no second run. */
export function StartForm({ action, bodyOf, onOpened, beside, children }: StartFormProps): ReactNode {
  const [, navigate] = useLocation();
  const last = useRef({ text: '', key: '' });
  const { mutate, isPending, error } = useMutation({
    async mutationFn(fields: FormData) {
      const body = bodyOf(fields);
      const text = JSON.stringify(body);
      if (text !== last.current.text) last.current = { text, key: uniqueText() };
      return api.call('openRun', { body, idempotencyKey: last.current.key });
    },
    onSuccess: (run) => (onOpened ? onOpened(run) : navigate(`/runs/${run.id}`)),
    gcTime: 0,
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        mutate(new FormData(event.currentTarget));
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
        key === 'Enter' && (ctrlKey || metaKey) && currentTarget.requestSubmit()
      }
    >
      {children}
      <ErrorNotice error={error} />
      <div className="row">
        <Button type="submit" kind="primary" icon={Play} busy={isPending}>
          {action}
        </Button>
        {beside}
      </div>
    </form>
  );
}
