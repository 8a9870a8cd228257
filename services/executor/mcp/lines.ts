const NEWLINE = 0x0a;
const EDGE_BYTES = 128;

/** Splits a stream into lines. Of a line over `maxBytes`, only the two ends are kept, and go to `onOverlong`. */
export function splitLines(
  maxBytes: number,
  onLine: (line: string) => void,
  onOverlong: (ends: string) => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let bytes = 0;

  const add = (part: Buffer): void => {
    parts.push(part);
    bytes += part.length;
    if (bytes <= maxBytes) return;
    const line = Buffer.concat(parts);
    parts = [line.subarray(0, EDGE_BYTES), line.subarray(-EDGE_BYTES)];
  };

  return (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      add(chunk.subarray(from, end));
      (bytes <= maxBytes ? onLine : onOverlong)(Buffer.concat(parts).toString());
      parts = [];
      bytes = 0;
      from = end + 1;
    }
    add(chunk.subarray(from));
  };
}
