import type { ReactNode } from 'react';
import styles from './run/run.module.css';

/** Not SVG, which can hold a script. */
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

export interface Image {
  mediaType: string;
  /** In base64. */
  data: string;
}

export function Picture({ image: { mediaType, data }, alt }: { image: Image; alt: string }): ReactNode {
  if (!IMAGE_TYPES.includes(mediaType)) return <p className="quiet small">An image of a type that is not shown.</p>;
  return <img className={styles.picture} src={`data:${mediaType};base64,${data}`} alt={alt} />;
}

export async function imageOf(blob: Blob, mediaType = blob.type): Promise<Image> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return { mediaType, data: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join('')) };
}
