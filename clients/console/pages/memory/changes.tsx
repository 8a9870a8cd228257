import { type ReactNode, useState } from 'react';
import type { MemoryEnvelope } from '#contracts/memory-envelope';
import { uniqueText } from '../../../sdk/exact-json.ts';
import { useAction } from '../../data/api.ts';
import { Confirm } from '../../ui/dialog.tsx';
import { Checkbox, Input, Select, TextArea } from '../../ui/form.tsx';
import { counted, number } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import { toast } from '../../ui/toast.tsx';

export interface Whose {
  owner?: string;
  knowledge?: boolean;
}

interface Asking {
  whose: Whose;
  onClose(): void;
}

/** Adds a memory, or corrects the `old` one. Mending a word of a stranger's text does not make it trusted unasked. */
export function Write({ whose: query, old, onClose }: Asking & { old?: MemoryEnvelope }): ReactNode {
  const add = useAction('addMemory', { done: 'Remembered' });
  const correct = useAction('correctMemory', { done: 'Corrected' });
  const [idempotencyKey] = useState(uniqueText);
  function send(fields: FormData): Promise<unknown> {
    const body = {
      text: `${fields.get('text')}`,
      subject: `${fields.get('subject')}`.trim() || undefined,
      private: fields.has('private'),
      vouch: fields.has('vouch'),
    };
    if (!old) return add.mutateAsync({ query, body, idempotencyKey });
    const { id, at, thread, name, confidence, expiresAt } = old;
    return correct.mutateAsync({ params: { id }, query, body: { at, thread, name, confidence, expiresAt, ...body } });
  }
  return (
    <Confirm
      title={old ? 'Correct a memory' : 'Add a memory'}
      action={old ? 'Save correction' : 'Remember'}
      onClose={onClose}
      onConfirm={send}
    >
      <TextArea
        label="Text"
        name="text"
        rows={5}
        required
        defaultValue={old?.text}
        hint={old ? 'The old text stays in the history.' : 'One fact, in words that stand alone.'}
      />
      <Input
        label="Whom it is about (optional)"
        name="subject"
        defaultValue={old?.subject}
        autoComplete="off"
        hint="Erasing that person removes it."
      />
      <div>
        <Checkbox
          name="vouch"
          defaultChecked={old?.origin !== 'untrusted'}
          label="These are my own words, so agents may trust them"
        />
        <Checkbox
          name="private"
          defaultChecked={old?.private}
          disabled={old?.private}
          label="Private: recalling it makes a run private"
        />
      </div>
    </Confirm>
  );
}

export function Forget({
  whose: query,
  memory: { id, text },
  onClose,
}: Asking & { memory: MemoryEnvelope }): ReactNode {
  const forget = useAction('deleteMemory', { done: 'Forgotten' });
  return (
    <Confirm
      title="Forget this for good?"
      action="Forget"
      danger
      onClose={onClose}
      onConfirm={() => forget.mutateAsync({ params: { id }, query })}
    >
      <Notice tone="neutral">
        <Text lines fold={300}>
          {text}
        </Text>
      </Notice>
      <p className="quiet small">
        The ledger keeps the calls that wrote and recalled it. Erasing the person removes those too.
      </p>
    </Confirm>
  );
}

const VOUCHING: Record<string, boolean | undefined> = { none: false, kept: undefined, all: true };

export function Import({ whose, onClose }: Asking): ReactNode {
  const importing = useAction('importMemories');
  async function send(fields: FormData): Promise<void> {
    const { imported, alreadyThere } = await importing.mutateAsync({
      query: { ...whose, vouch: VOUCHING[`${fields.get('trust')}`] },
      body: fields.get('file') as File,
    });
    toast(
      `Imported ${counted(imported, 'memory', 'memories')}${alreadyThere > 0 ? `; ${number(alreadyThere)} already there` : ''}`,
    );
  }
  return (
    <Confirm title="Import memories" action="Import" onClose={onClose} onConfirm={send}>
      <Input
        label="File"
        name="file"
        type="file"
        required
        hint={
          <>
            JSON Lines: an export, or <code>{'{"text": "…"}'}</code> on each line. Importing it again adds only what is
            missing.
          </>
        }
      />
      <Select label="Where it came from" name="trust">
        <option value="none">Someone else: trust none of it</option>
        <option value="kept">My own export: keep its labels</option>
        <option value="all">I wrote it: trust lines with no label</option>
      </Select>
    </Confirm>
  );
}
