/** Long enough for the browser to have begun saving. */
const KEPT_MS = 60_000;

/** Saves a file. It is given a type that no browser will open as a page. */
export function download(name: string, content: Blob | string): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
