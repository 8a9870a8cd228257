// What a run made: the files of its workspace, and the patch from what people uploaded.
import { useQuery } from '@tanstack/react-query';
import { Download, FileDiff, FileText, Folder, FolderOpen, Link2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { FileEntry } from '#contracts/workspaces';
import { api, usePages } from '../../../data/api.ts';
import { Button } from '../../../ui/button.tsx';
import { Dialog } from '../../../ui/dialog.tsx';
import { DownloadButton } from '../../../ui/download-button.tsx';
import { counted } from '../../../ui/format.ts';
import { Card } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import { type Column, More, Table } from '../../../ui/table.tsx';
import { Text } from '../../../ui/text.tsx';
import { Time } from '../../../ui/time.tsx';
import { IMAGE_TYPES, imageOf, Picture } from '../picture.tsx';
import styles from './run.module.css';

const VIEWED_BYTES = 2_000_000;
const FOLD_CHARACTERS = 50_000;
const LINE_TONES: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'info' };

interface Artifact {
  name: string;
  send(): Promise<Response>;
}

function Patch({ text }: { text: string }): ReactNode {
  return text.split('\n').map((line, at) => (
    <div key={at} data-tone={LINE_TONES[line.charAt(0)]}>
      <Text lines>{line || ' '}</Text>
    </div>
  ));
}

/** A page or a drawing is shown as its source, and is never drawn. */
async function viewOf({ name, send }: Artifact): Promise<ReactNode> {
  const response = await send();
  if (Number(response.headers.get('content-length')) > VIEWED_BYTES) {
    await response.body?.cancel();
    return <p className="quiet">It is too large to show here.</p>;
  }
  const blob = await response.blob();
  const mediaType = `image/${name.toLowerCase().split('.').at(-1)?.replace('jpg', 'jpeg')}`;
  if (IMAGE_TYPES.includes(mediaType)) return <Picture image={await imageOf(blob, mediaType)} alt={name} />;
  const text = await blob.text();
  if (text === '') return <p className="quiet">It is empty.</p>;
  if (/[\0\ufffd]/.test(text)) return <p className="quiet">It is not UTF-8 text, so it is not shown here.</p>;
  const isPatch = name.endsWith('.patch') && text.length < FOLD_CHARACTERS;
  return (
    <div className={`mono ${styles.source}`}>
      {isPatch ? (
        <Patch text={text} />
      ) : (
        <Text lines fold={FOLD_CHARACTERS}>
          {text}
        </Text>
      )}
    </div>
  );
}

function Viewer({ artifact, onClose }: { artifact: Artifact; onClose(): void }): ReactNode {
  // Each download is an event in the ledger, so it is never repeated unasked.
  const view = useQuery({
    queryKey: ['artifact', artifact.name],
    queryFn: () => viewOf(artifact),
    staleTime: 'static',
    gcTime: 0,
    structuralSharing: false,
  });
  return (
    <Dialog title="File" wide onClose={onClose}>
      <div className="row spread">
        <code>
          <Text>{artifact.name}</Text>
        </code>
        <DownloadButton small icon={Download} {...artifact}>
          Download
        </DownloadButton>
      </div>
      <Loaded query={view}>{(content) => content}</Loaded>
    </Dialog>
  );
}

export function Files({ runId }: { runId: string }): ReactNode {
  const params = { runId };
  const [folder, setFolder] = useState('');
  const [viewed, view] = useState<Artifact>();
  const files = usePages('listRunFiles', { params, query: { path: folder || undefined } }, { live: true });
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const fileAt = (path: string): Artifact => ({
    name: nameOf(path),
    send: () => api.send('downloadRunFile', { params, query: { path } }),
  });
  const patch = { name: `${runId}.patch`, send: () => api.send('getRunPatch', { params }) };

  function named({ path, type, target }: FileEntry): ReactNode {
    const name = <Text>{nameOf(path)}</Text>;
    if (type === 'link' || type === 'other')
      return (
        <span className="row quiet">
          <Link2 />
          {name}
          {target && <Text>{`→ ${target}`}</Text>}
        </span>
      );
    return (
      <button
        type="button"
        className={styles.file}
        onClick={() => (type === 'folder' ? setFolder(path) : view(fileAt(path)))}
      >
        {type === 'folder' ? <Folder /> : <FileText />}
        {name}
      </button>
    );
  }
  const columns: Column<FileEntry>[] = [
    { header: 'Name', cell: named },
    { header: 'Size', numeric: true, cell: ({ bytes }) => bytes !== undefined && counted(bytes, 'byte') },
    { header: 'Changed', deskOnly: true, cell: ({ modifiedAt }) => <Time at={modifiedAt} /> },
    {
      header: '',
      numeric: true,
      deskOnly: true,
      cell: ({ path, type }) =>
        type === 'file' && (
          <DownloadButton small kind="quiet" icon={Download} label={`Download ${nameOf(path)}`} {...fileAt(path)} />
        ),
    },
  ];
  return (
    <Card
      flush
      title={<Text>{folder || 'Workspace'}</Text>}
      actions={
        <>
          {folder && (
            <Button small onClick={() => setFolder(folder.split('/').slice(0, -1).join('/'))}>
              Up one folder
            </Button>
          )}
          <Button small icon={FileDiff} onClick={() => view(patch)}>
            Patch
          </Button>
        </>
      }
    >
      <Loaded
        query={files}
        empty={
          <Empty icon={FolderOpen} tone="neutral" title="No files">
            What the agent writes with its file and shell tools shows here.
          </Empty>
        }
      >
        {(rows) => <Table label="Files" rows={rows} columns={columns} keyOf={({ path }) => path} />}
      </Loaded>
      <More pages={files} />
      {viewed && <Viewer artifact={viewed} onClose={() => view(undefined)} />}
    </Card>
  );
}
