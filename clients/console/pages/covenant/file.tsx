import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { stringify } from 'yaml';
import { api } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { DownloadButton } from '../../ui/download-button.tsx';

/** The whole tenant file as it now stands, for `sluice apply`. It names secrets, and holds none. */
export function DownloadFile(): ReactNode {
  const { tenant } = useSession();
  const send = async (): Promise<Response> =>
    new Response(stringify(await api.call('getTenant', { params: { tenant } }), { lineWidth: 0 }));
  return (
    <DownloadButton icon={Download} name={`${tenant}.yaml`} send={send}>
      Download tenant file
    </DownloadButton>
  );
}
