import { ImagePlus, X } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from '../../../ui/button.tsx';
import { TextArea } from '../../../ui/form.tsx';
import { ErrorNotice } from '../../../ui/states.tsx';
import { IMAGE_TYPES, type Image, imageOf, Picture } from '../picture.tsx';
import { StartForm } from './form.tsx';
import styles from './start.module.css';

/** What fits, as base64, in a request to open a run. */
const IMAGES_BYTES = 2_300_000;

interface Attached {
  id: number;
  file: File;
  image: Image;
}

function faultOf(files: File[]): string | undefined {
  const other = files.find(({ type }) => !IMAGE_TYPES.includes(type));
  if (other) return `${other.name} is not a PNG, JPEG, GIF or WebP image.`;
  const isTooLarge = files.reduce((sum, { size }) => sum + size, 0) > IMAGES_BYTES;
  return isTooLarge ? `A run's images can take ${IMAGES_BYTES / 1e6} MB in all. Choose smaller ones.` : undefined;
}

export function AgentForm({ agent }: { agent: string }): ReactNode {
  const [attached, setAttached] = useState<Attached[]>([]);
  const [fault, setFault] = useState<string>();
  const picker = useRef<HTMLInputElement>(null);

  async function attach([...files]: Iterable<File>): Promise<void> {
    const found = faultOf([...attached.map(({ file }) => file), ...files]);
    setFault(found);
    if (found) return;
    const added = await Promise.all(
      files.map(async (file) => ({ id: Math.random(), file, image: await imageOf(file) })),
    );
    setAttached((before) => [...before, ...added]);
  }

  const images = attached.length > 0 ? attached.map(({ image }) => ({ type: 'image' as const, ...image })) : undefined;
  return (
    <StartForm
      action="Start"
      bodyOf={(fields) => ({ agent, request: `${fields.get('request')}`, images })}
      beside={
        <Button icon={ImagePlus} onClick={() => picker.current?.click()}>
          Add images
        </Button>
      }
    >
      <TextArea
        name="request"
        label="Request"
        rows={6}
        required={!images}
        placeholder={`What should ${agent} do?`}
        hint="Write out the addresses and amounts that you mean: rules can trust what comes from your request."
        onPaste={({ clipboardData }) => attach(clipboardData.files)}
      />
      <input
        ref={picker}
        type="file"
        hidden
        multiple
        accept={IMAGE_TYPES.join()}
        onChange={({ target }) => {
          void attach(target.files ?? []);
          target.value = '';
        }}
      />
      {images && (
        <div className="row">
          {attached.map(({ id, file, image }) => (
            <span key={id} className={styles.attached}>
              <Picture image={image} alt={file.name} />
              <Button
                kind="quiet"
                small
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => setAttached(attached.filter((other) => other.id !== id))}
              />
            </span>
          ))}
        </div>
      )}
      <ErrorNotice error={fault && new Error(fault)} />
    </StartForm>
  );
}
