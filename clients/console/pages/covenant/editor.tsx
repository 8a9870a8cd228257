import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { Transaction } from '@codemirror/state';
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { type ReactNode, type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from 'react';
import styles from './covenant.module.css';
import type { Finding } from './use-check.ts';

const EXAMPLE =
  'preset: supervised\nrules:\n  - allow: shop.refund\n    when:\n      args.amount: { lte: 100 }\n    otherwise: ask';

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--accent)' },
  { tag: tags.string, color: 'var(--info)' },
  { tag: [tags.comment, tags.punctuation], color: 'var(--quiet)' },
]);

const theme = EditorView.theme({
  '&': { height: '100%' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65' },
  '.cm-content': { padding: 'var(--space-3) 0', caretColor: 'var(--ink)' },
  '.cm-gutters': { border: 'none', background: 'var(--sunken)', color: 'var(--quiet)' },
  '.cm-lineNumbers .cm-gutterElement': { paddingRight: 'var(--space-2)' },
  '.cm-line': { padding: '0 var(--space-3)' },
  '.cm-activeLine': { background: 'none' },
  '&.cm-focused .cm-activeLine': { background: 'var(--hover)' },
  '.cm-placeholder': { color: 'var(--quiet)' },
  '.cm-specialChar': { color: 'var(--warn)', outline: '1px solid' },
  '.cm-tooltip, .cm-panels': { border: '1px solid var(--edge)', background: 'var(--surface)', color: 'var(--ink)' },
});

/** Tab is left unbound, so that it moves on as it does everywhere else. */
const extensions = [
  lintGutter(),
  lineNumbers(),
  history(),
  yaml(),
  bracketMatching(),
  highlightActiveLine(),
  highlightSpecialChars({ addSpecialChars: /[\p{Cf}\p{Default_Ignorable_Code_Point}]/u }),
  syntaxHighlighting(colours),
  placeholder(EXAMPLE),
  keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'The covenant, in YAML', tabindex: '0' }),
  theme,
];

export interface EditorHandle {
  goTo(line: number): void;
}

interface EditorProps {
  ref: Ref<EditorHandle>;
  text: string;
  /** While undefined, the earlier ones stay with their lines. */
  findings: Finding[] | undefined;
  onChange(text: string): void;
}

/** A line without its indent. */
function rangeOf({ state: { doc } }: EditorView, line: number): { from: number; to: number } {
  const { to, text } = doc.line(Math.min(line, doc.lines));
  return { from: to - text.trimStart().length, to };
}

export function Editor({ ref, text, findings, onChange }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const edited = useEffectEvent((now: string) => now !== text && onChange(now));

  useEffect(() => {
    const element = host.current as HTMLDivElement;
    // Only in a shadow root does CodeMirror style itself without a <style>, which the Content-Security-Policy forbids.
    const root = element.shadowRoot ?? element.attachShadow({ mode: 'open' });
    const listener = EditorView.updateListener.of(
      ({ docChanged, state }) => docChanged && edited(state.doc.toString()),
    );
    const view = new EditorView({ root, parent: root, extensions: [extensions, listener] });
    // The page cannot see into that root, and would take what is typed for its shortcuts.
    view.dom.onkeydown = (event) => void (event.ctrlKey || event.metaKey || event.stopPropagation());
    editor.current = view;
    return () => view.destroy();
  }, []);

  useEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === text) return;
    const { length } = view.state.doc;
    // Undo does not reach back past the text that it was opened with.
    view.dispatch({
      changes: { from: 0, to: length, insert: text },
      annotations: Transaction.addToHistory.of(length > 0),
    });
  }, [text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !findings) return;
    view.dispatch(
      setDiagnostics(
        view.state,
        findings.map(({ line, ...finding }) => ({ ...finding, ...rangeOf(view, line) })),
      ),
    );
  }, [findings]);

  useImperativeHandle(ref, () => ({
    goTo(line) {
      const view = editor.current as EditorView;
      view.focus();
      view.dispatch({ selection: { anchor: rangeOf(view, line).from }, scrollIntoView: true });
    },
  }));

  return <div ref={host} className={styles.editor} />;
}
