import { isUtf8 } from 'node:buffer';

const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

/** What a file that is not UTF-8 often turns out to be, by its first two bytes. */
const MISTAKEN_FOR_TEXT: Record<string, string> = {
  fffe: 'is in UTF-16, as PowerShell saves it. Convert it to UTF-8',
  feff: 'is in UTF-16. Convert it to UTF-8',
  '1f8b': 'is compressed with gzip. Decompress it',
  '504b': 'is a zip archive. Unpack it',
};

/**
 * A file as lines of text. Line ends may be LF or CRLF, the last may be missing, and a byte-order mark may come first:
 * none of these can be part of a line, so allowing them hides no change.
 */
export class LineReader {
  /** The line being read, from 1. */
  line = 1;
  #pending: Buffer[] = [];
  #pendingBytes = 0;
  readonly #maxLineBytes: number;
  readonly #Fault: new (
    message: string,
  ) => Error;

  /** `Fault` is what it throws for a file that it cannot read. */
  constructor(maxLineBytes: number, Fault: new (message: string) => Error) {
    this.#maxLineBytes = maxLineBytes;
    this.#Fault = Fault;
  }

  /** Gives each line to `visit`, and stops early if that returns true. */
  async read(bytes: AsyncIterable<Uint8Array>, visit: (text: string) => unknown): Promise<void> {
    for await (const part of bytes) {
      const chunk = Buffer.from(part.buffer, part.byteOffset, part.length);
      let start = 0;
      for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
        if (visit(this.#complete(chunk, start, end)) === true) return;
        this.line++;
        start = end + 1;
      }
      // A copy, because the source may fill its buffer again.
      if (start < chunk.length) this.#hold(Buffer.from(chunk.subarray(start)));
    }
    if (this.#pendingBytes > 0) visit(this.#complete(Buffer.alloc(0), 0, 0));
  }

  #hold(part: Buffer): void {
    this.#pending.push(part);
    this.#pendingBytes += part.length;
    if (this.#pendingBytes > this.#maxLineBytes) {
      throw new this.#Fault(
        `The line is over ${this.#maxLineBytes / 2 ** 20} MiB, which is longer than any that Sluice writes.`,
      );
    }
  }

  #complete(chunk: Buffer, start: number, end: number): string {
    if (this.#pendingBytes === 0 && end - start <= this.#maxLineBytes) return this.#decode(chunk, start, end);
    this.#hold(chunk.subarray(start, end));
    const whole = Buffer.concat(this.#pending);
    this.#pending = [];
    this.#pendingBytes = 0;
    return this.#decode(whole, 0, whole.length);
  }

  /** Exact: the text, encoded again, gives the same bytes, so it can be hashed in their place. */
  #decode(bytes: Buffer, start: number, end: number): string {
    const text = bytes.toString('utf8', start, end > start && bytes[end - 1] === CARRIAGE_RETURN ? end - 1 : end);
    const mistake = this.line === 1 && MISTAKEN_FOR_TEXT[bytes.toString('hex', start, start + 2)];
    if (mistake) throw new this.#Fault(`The file ${mistake} and try again.`);
    if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) throw new this.#Fault('The line is not UTF-8.');
    return this.line === 1 ? text.replace(/^\ufeff/, '') : text;
  }
}
