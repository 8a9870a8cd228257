import { SendHorizontal } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { useAction } from '../../../data/api.ts';
import { Button } from '../../../ui/button.tsx';
import { TextArea } from '../../../ui/form.tsx';
import { ErrorNotice } from '../../../ui/states.tsx';
import type { RunProps } from './page.tsx';
import styles from './run.module.css';

/** On a touch screen, Enter is the only way to begin a line. */
function sends({ key, shiftKey, nativeEvent }: KeyboardEvent): boolean {
  return key === 'Enter' && !shiftKey && !nativeEvent.isComposing && !matchMedia('(pointer: coarse)').matches;
}

/** What is typed is kept while the run passes from taking messages to being continued. */
export function Composer({ run, can }: RunProps): ReactNode {
  const [text, setText] = useState('');
  const [, navigate] = useLocation();
  const { mutate, isPending, error } = useAction('addMessage');
  const isOpen = can.steer || can.continue;
  if (!isOpen && text === '') return null;

  function send(): void {
    if (isPending || !isOpen || text.trim() === '') return;
    mutate(
      { params: { runId: run.id }, body: { text } },
      {
        onSuccess({ id }) {
          setText('');
          if (id !== run.id) navigate(`/runs/${id}`);
        },
      },
    );
  }
  return (
    <form
      className={styles.composer}
      onSubmit={(event) => {
        event.preventDefault();
        send();
      }}
    >
      <ErrorNotice error={error} />
      <div>
        <TextArea
          label="Message"
          hideLabel
          rows={1}
          autoFocus={run.continues !== undefined && !run.sealedAt}
          placeholder={
            can.continue ? 'Continue the conversation' : run.hosted ? 'Steer the agent' : 'Add to the request'
          }
          value={text}
          readOnly={isPending}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (!sends(event)) return;
            event.preventDefault();
            send();
          }}
        />
        <Button
          type="submit"
          kind="primary"
          icon={SendHorizontal}
          label="Send"
          busy={isPending}
          disabled={!isOpen || text.trim() === ''}
        />
      </div>
    </form>
  );
}
