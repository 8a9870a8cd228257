// HTML as Markdown. No script runs and nothing that a page refers to is loaded.
import { isProbablyReaderable, Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import Turndown from 'turndown';

// React streams a page's real content in hidden elements with ids such as S:0.
const UNSEEN = `title, meta, link, base, script, style, template, noscript, svg, iframe, object,
  [hidden]:not([hidden="until-found"], [id^="S:"]), [style*="display:none"], [style*="display: none"],
  [style*="visibility:hidden"], [style*="visibility: hidden"]`;
const NAVIGATION = 'nav, [role="navigation"]';
const LINKABLE = ['http:', 'https:', 'mailto:'];
const TITLE_LENGTH = 500;
/** Past this, Readability takes too long, and a page is a manual or a listing that has no one article. */
const ARTICLE_LENGTH = 2_000_000;

const markdown = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
  .addRule('cell', { filter: ['th', 'td'], replacement: (text) => ` ${oneLine(text).replaceAll('|', '\\|')} |` })
  .addRule('row', { filter: 'tr', replacement: (cells) => `\n|${cells}\n` })
  .addRule('code', {
    filter: 'pre',
    replacement(_text, node) {
      const code = (node as { textContent: string }).textContent.trimEnd();
      const fence = (code.match(/`{3,}/g) ?? []).reduce(
        (best, run) => (run.length < best.length ? best : `${run}\``),
        '```',
      );
      return `\n\n${fence}\n${code}\n${fence}\n\n`;
    },
  });
// A reader will quote names such as snake_case, and must not find backslashes in them.
markdown.escape = (text) => text;

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function readHtml(html: string, url: string, view: 'content' | 'page'): { title: string; text: string } {
  // HTML may leave these tags out, and this parser does not supply them.
  const { document } = parseHTML(`<html><body>${html}</body></html>`);
  const title = oneLine(document.querySelector('title')?.textContent ?? '').slice(0, TITLE_LENGTH);
  const base = URL.parse(document.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url;

  for (const element of document.querySelectorAll(view === 'page' ? UNSEEN : `${UNSEEN}, ${NAVIGATION}`)) {
    element.remove();
  }
  for (const attribute of ['href', 'src']) {
    for (const element of document.querySelectorAll(`[${attribute}]`)) {
      const link = URL.parse(element.getAttribute(attribute), base);
      if (link && LINKABLE.includes(link.protocol)) element.setAttribute(attribute, link.href);
      else element.removeAttribute(attribute);
    }
  }

  return { title, text: markdown.turndown(view === 'page' ? document.documentElement.innerHTML : contentOf(document)) };
}

/** What the author marked as the main part; failing that the article, unless it would lose much; failing that, all. */
function contentOf(document: ReturnType<typeof parseHTML>['document']): string {
  const mains = document.querySelectorAll('main, [role="main"]');
  if (mains.length === 1 && mains[0].textContent.trim()) return mains[0].innerHTML;
  // Readability rewrites the document, so these are read first.
  const { innerHTML, textContent } = document.documentElement;
  if (innerHTML.length > ARTICLE_LENGTH || !isProbablyReaderable(document)) return innerHTML;
  const article = new Readability(document).parse();
  const keepsMost = oneLine(article?.textContent ?? '').length > oneLine(textContent).length / 2;
  return (keepsMost && article?.content) || innerHTML;
}
