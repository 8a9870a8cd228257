// One line on standard error that shows long work going on. Only a terminal gets it, and it leaves nothing behind.
import { pipeline } from 'node:stream/promises';
import { painted, toned } from './text/line.ts';
import { clipped } from './text/width.ts';

const QUIET_MS = 400;
const FRAME_MS = 100;
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const ERASE_LINE = '\r\x1b[K';

export interface Progress {
  /** Says how far the work has come, as in "3 of 20 runs". */
  say(text: string): void;
  /** The same chunks, counted as they pass. */
  counting<Chunk extends string | Uint8Array>(chunks: AsyncIterable<Chunk>): AsyncIterable<Chunk>;
}

interface Options {
  /** How many are to be counted, if that is known. */
  bytes?: number;
  /** The work writes to standard output, which may be the same terminal. */
  prints?: boolean;
}

function sizeText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Print what came of the work once this has returned. */
export async function withProgress<Result>(
  doing: string,
  work: (progress: Progress) => Promise<Result>,
  { bytes, prints }: Options = {},
): Promise<Result> {
  const { stdout, stderr } = process;
  const isShown = stderr.isTTY && process.env.TERM !== 'dumb' && !(prints && stdout.isTTY);
  const began = performance.now();
  let [far, counted, frame] = ['', 0, -1];

  function draw(): void {
    const spent = performance.now() - began;
    if (!isShown || spent < QUIET_MS || Math.floor(spent / FRAME_MS) === frame) return;
    frame = Math.floor(spent / FRAME_MS);
    const spinner = toned('accent', FRAMES.charAt(frame % FRAMES.length));
    const line = [spinner, ` ${doing}${far && `: ${far}`}`, toned('quiet', `  ${Math.floor(spent / 1000)} s`)];
    stderr.write(ERASE_LINE + painted(clipped(line, (stderr.columns || 80) - 1), stderr));
  }

  /** Draws too, since busy work keeps the timer waiting. */
  function say(text: string): void {
    far = text;
    draw();
  }

  async function* counting<Chunk extends string | Uint8Array>(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      counted += Buffer.byteLength(chunk);
      say(bytes ? `${Math.floor((100 * counted) / bytes)}% of ${sizeText(bytes)}` : sizeText(counted));
      yield chunk;
    }
  }

  const timer = setInterval(draw, FRAME_MS);
  try {
    return await work({ say, counting });
  } finally {
    clearInterval(timer);
    if (frame >= 0) stderr.write(ERASE_LINE);
  }
}

/** Writes an answer to standard output as it comes. */
export function download(doing: string, response: Response | Promise<Response>): Promise<void> {
  return withProgress(
    doing,
    async ({ counting }) => pipeline(counting((await response).body as AsyncIterable<Uint8Array>), process.stdout),
    { prints: true },
  );
}
