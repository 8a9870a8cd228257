import { CircleStop } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunView } from '#contracts/views';
import { messageOf } from '../../../sdk/errors.ts';
import { useAction } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { toast } from '../../ui/toast.tsx';

/** It asks no question first: whoever wants an agent stopped wants it stopped now. */
export function CancelButton({
  run,
  small,
  words = 'Cancel run',
}: {
  run: RunView;
  small?: boolean;
  words?: string;
}): ReactNode {
  const { mutateAsync, isPending } = useAction('cancelRun', { done: 'Cancelled. Nothing more will be admitted.' });
  const cancel = (): Promise<unknown> =>
    mutateAsync({ params: { runId: run.id } }).catch((error) => toast(`Not cancelled: ${messageOf(error)}`, 'bad'));
  if (!run.canCancel) return null;
  return (
    <Button kind="danger" small={small} icon={CircleStop} busy={isPending} onClick={cancel}>
      {words}
    </Button>
  );
}
