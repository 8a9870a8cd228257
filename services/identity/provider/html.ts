// How pages are written and sent. They run no script and load only the console's font and icon.
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { visibleText } from '#contracts/visible-text';
import type { Context } from './context.ts';
import { STYLE } from './style.ts';

const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

export interface Html {
  markup: string;
}

export interface Page {
  title: string;
  body: Html;
  /** Where its form may lead, other than here. */
  leadsTo?: string;
}

type Piece = Html | string | number | false | undefined;

function markupOf(piece: Piece): string {
  if (piece === false || piece === undefined) return '';
  if (typeof piece === 'object') return piece.markup;
  return visibleText(`${piece}`).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Whatever is put in is text, unless it was itself made with this. */
export function html(strings: TemplateStringsArray, ...pieces: Piece[]): Html {
  return { markup: String.raw({ raw: strings }, ...pieces.map(markupOf)) };
}

/** A policy can name only a plain host. For any other, and for an app's own scheme, it names the scheme. */
function sourceOf(uri: string): string {
  const { origin, protocol } = new URL(uri);
  return /^https?:\/\/[a-z0-9.-]+(:\d+)?$/.test(origin) ? origin : protocol;
}

export function contentSecurityPolicy(leadsTo?: string): string {
  return [
    "default-src 'none'",
    `style-src 'sha256-${STYLE_HASH}'`,
    "font-src 'self'",
    "img-src 'self'",
    `form-action 'self'${leadsTo ? ` ${sourceOf(leadsTo)}` : ''}`,
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join('; ');
}

export function show(ctx: Pick<Context, 'set' | 'type' | 'body'>, page: Page): void {
  ctx.set('content-security-policy', contentSecurityPolicy(page.leadsTo));
  ctx.type = 'html';
  ctx.body = documentOf(page);
}

export function documentOf({ title, body }: Page): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Sluice</title>
<link rel="icon" href="/icon.svg">
<style>${{ markup: STYLE }}</style>
</head>
<body>
<header>Sluice</header>
<main>
<h1>${title}</h1>
${body}
</main>
</body>
</html>
`.markup;
}

/** A missing field is empty. The gateway has already bounded the body. */
export async function readForm(ctx: Context): Promise<(name: string) => string> {
  const fields = new URLSearchParams(await text(ctx.req));
  return (name) => fields.get(name) ?? '';
}
