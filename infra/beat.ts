const beats = new Map<number, Promise<void>>();

/** Everyone who waits for a beat of this length is released together, so that their work shares one message or one commit. */
export function nextBeat(ms: number): Promise<void> {
  const beat =
    beats.get(ms) ?? new Promise<void>((resolve) => setTimeout(resolve, ms)).then(() => void beats.delete(ms));
  beats.set(ms, beat);
  return beat;
}
