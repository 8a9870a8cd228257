import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { stringify } from 'yaml';
import { api } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { download } from '../../ui/download.ts';
import { toast } from '../../ui/toast.tsx';

/** The whole tenant file as it now stands, for `sluice apply`. It names secrets, and holds none. */
export function DownloadFile(): ReactNode {
  const { tenant } = useSession();
  const { mutate, isPending } = useMutation({
    mutationFn: () => api.call('getTenant', { params: { tenant } }),
    onSuccess: (file) =>
      download(`${tenant}.yaml`, new Blob([stringify(file, { lineWidth: 0 })], { type: 'application/yaml' })),
    onError: ({ message }) => toast(message, 'bad'),
  });
  return (
    <Button icon={Download} busy={isPending} onClick={() => mutate()}>
      Download tenant file
    </Button>
  );
}
