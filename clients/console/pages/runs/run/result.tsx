import type { ReactNode } from 'react';
import { useApi } from '../../../data/api.ts';
import { counted } from '../../../ui/format.ts';
import { Loaded } from '../../../ui/states.tsx';
import { Text } from '../../../ui/text.tsx';
import { Value } from '../../../ui/value.tsx';
import { Picture } from '../picture.tsx';

interface ImageBlock {
  type: 'image';
  mimeType: string;
  data: string;
}

function isImage(block: unknown): block is ImageBlock {
  const { type, mimeType, data } = Object(block);
  return type === 'image' && typeof mimeType === 'string' && typeof data === 'string';
}

/** An MCP tool's images are shown as pictures, in place of their base64. */
function Returned({ result }: { result: unknown }): ReactNode {
  const { content } = Object(result);
  const images = Array.isArray(content) ? content.filter(isImage) : [];
  if (images.length === 0) return <Value value={result} />;
  const abridged = content.map((block: unknown) =>
    isImage(block) ? { ...block, data: `(${counted(block.data.length, 'character')} of base64)` } : block,
  );
  return (
    <>
      <Value value={{ ...Object(result), content: abridged }} />
      {images.map(({ mimeType: mediaType, data }, at) => (
        <Picture key={at} image={{ mediaType, data }} alt={`Returned by the tool, number ${at + 1}`} />
      ))}
    </>
  );
}

export function Result({ effectId: id }: { effectId: string }): ReactNode {
  return (
    <section className="stack tight">
      <p className="eyebrow">Result</p>
      <Loaded query={useApi('getEffect', { params: { id } })} lines={2}>
        {({ result, error, erased }) => (
          <>
            {error && (
              <p className="small">
                <Text lines fold={600}>
                  {error.message}
                </Text>
              </p>
            )}
            {result !== undefined && <Returned result={result} />}
            {!error && result === undefined && (
              <p className="quiet small">
                <em>{erased ? 'Erased.' : 'None was recorded.'}</em>
              </p>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
