import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { api, useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/copy.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { download } from '../../ui/download.ts';
import { Checkbox } from '../../ui/form.tsx';
import { ErrorNotice, Loaded, Notice } from '../../ui/states.tsx';
import type { Filter } from './filter.ts';
import { FilterChips } from './filter-form.tsx';
import { KeyNotice, useTrust } from './key.tsx';

const FORMATS = {
  excerpt: ['An excerpt', 'The events that fit, each with its proof.'],
  bundle: ['The whole ledger', 'Every event, with proof that none is left out.'],
  csv: ['A spreadsheet', 'The events that fit, as CSV. It has no proofs.'],
};
type Format = keyof typeof FORMATS;

function VerifyCommand({ file, verifierKey }: { file: string; verifierKey: string }): ReactNode {
  const { standing, pinned } = useTrust(verifierKey);
  // A key is pasted into a shell, and has no other characters than these.
  const key = (standing === 'changed' ? (pinned as string) : verifierKey).replace(/[^\w/+-]/g, '');
  return (
    <div className="stack tight">
      <h3>Verify it offline</h3>
      <CodeBlock what="the command">{`sluice audit verify ${file} --key ${key}`}</CodeBlock>
      {standing === 'changed' && <KeyNotice standing={standing} />}
    </div>
  );
}

export function ExportDialog({ filter, onClose }: { filter: Filter; onClose(): void }): ReactNode {
  const { tenant, can } = useSession();
  const isFiltered = Object.keys(filter).length > 0;
  const [format, setFormat] = useState<Format>(isFiltered ? 'excerpt' : 'bundle');
  const [wantsPayloads, setWantsPayloads] = useState(false);
  const checkpoint = useApi('getCheckpoint');
  const closing = useRef<AbortController>(undefined);
  useEffect(() => () => closing.current?.abort(), []);

  const file = `${tenant}-${format === 'csv' ? 'events' : format}-${new Date().toISOString().slice(0, 10)}.${format === 'csv' ? 'csv' : 'jsonl'}`;
  const saving = useMutation({
    async mutationFn() {
      closing.current = new AbortController();
      const query = { ...(format !== 'bundle' && filter), disclose: wantsPayloads || undefined };
      const response = await api.send(format === 'csv' ? 'exportCsv' : 'exportEvidence', {
        query,
        signal: closing.current.signal,
      });
      download(file, await response.blob());
      return file;
    },
  });

  return (
    <Dialog title="Export evidence" onClose={onClose}>
      {isFiltered && format !== 'bundle' && <FilterChips filter={filter} />}
      <fieldset className="stack" aria-label="Format">
        {(Object.keys(FORMATS) as Format[])
          .filter((option) => isFiltered || option !== 'excerpt')
          .map((option) => (
            <Checkbox
              key={option}
              type="radio"
              name="format"
              checked={option === format}
              onChange={() => setFormat(option)}
              label={
                <>
                  <strong>{FORMATS[option][0]}</strong>
                  <br />
                  <span className="quiet small">{FORMATS[option][1]}</span>
                </>
              }
            />
          ))}
      </fieldset>
      {can('evidence.disclose') && (
        <Checkbox
          checked={wantsPayloads}
          onChange={({ target }) => setWantsPayloads(target.checked)}
          label={
            <>
              <strong>Disclose payloads</strong>
              <br />
              <span className="quiet small">Requests, arguments and results. They may hold personal data.</span>
            </>
          }
        />
      )}
      {format !== 'csv' && (
        <Loaded query={checkpoint} lines={1}>
          {({ key }) => <VerifyCommand file={file} verifierKey={key} />}
        </Loaded>
      )}
      <ErrorNotice error={saving.error} />
      {saving.data && <Notice tone="good">Saved as {saving.data}.</Notice>}
      <div className="row spread">
        <span className="quiet small">Each export is recorded in the ledger.</span>
        <Button kind="primary" icon={Download} busy={saving.isPending} onClick={() => saving.mutate()}>
          Download
        </Button>
      </div>
    </Dialog>
  );
}
