import { useMutation } from '@tanstack/react-query';
import type { ComponentProps, ReactNode } from 'react';
import { messageOf } from '../../sdk/errors.ts';
import { Button } from './button.tsx';
import { download } from './download.ts';
import { toast } from './toast.tsx';

interface DownloadProps extends ComponentProps<typeof Button> {
  name: string;
  send(): Promise<Response>;
}

/** Saves one of the API's answers as a file. */
export function DownloadButton({ name, send, ...button }: DownloadProps): ReactNode {
  const { mutate, isPending } = useMutation({
    mutationFn: async () => download(name, await (await send()).blob()),
    onError: (error) => toast(messageOf(error), 'bad'),
  });
  return <Button {...button} busy={isPending} onClick={() => mutate()} />;
}
