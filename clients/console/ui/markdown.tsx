// A model's answer. It is drawn from tokens, never from HTML, and nothing in it makes a request until a person clicks.
import { Lexer, type MarkedToken, type Token } from 'marked';
import { Fragment, memo, type ReactNode } from 'react';
import { CodeBlock } from './copy.tsx';
import styles from './markdown.module.css';
import { Text } from './text.tsx';

const MAX_CHARACTERS = 30_000;
const MAX_LINES = 1000;
const MAX_MARKS_IN_BLOCK = 500;
const DEEP = /^[ \t>*+\-.)\d]{100}/m;
const WIDE = /^(?:[^|\n]*\|){24}/m;

/** Such a text is shown as it is: nesting would exhaust the lexer's stack, and a wide, long table its memory. */
function isUnwieldy(text: string): boolean {
  if (text.length > MAX_CHARACTERS) return true;
  const lines = text.replace(/\r\n?/g, '\n');
  const isKnotted = lines.split('\n\n').some((block) => block.split(/[*_[<~]/).length > MAX_MARKS_IN_BLOCK);
  return isKnotted || lines.split('\n').length > MAX_LINES || DEEP.test(lines) || WIDE.test(lines);
}

/** The address is shown beside the words, which may say anything, and only a web address is a link. */
function Destination({ href, children }: { href: string; children?: ReactNode }): ReactNode {
  const url = URL.parse(href);
  const isWeb = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  const address = isWeb ? (
    <a href={url.href} target="_blank" rel="noreferrer">
      {url.href}
    </a>
  ) : (
    <Text>{href}</Text>
  );
  return children ? (
    <>
      {children} <span className="quiet small">({address})</span>
    </>
  ) : (
    address
  );
}

function all(tokens: Token[]): ReactNode {
  return tokens.map((token, at) => <Fragment key={at}>{one(token as MarkedToken)}</Fragment>);
}

function one(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'space':
      return null;
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    case 'heading':
      return (
        <p>
          <strong>{all(token.tokens)}</strong>
        </p>
      );
    case 'blockquote':
      return <blockquote>{all(token.tokens)}</blockquote>;
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case 'list_item':
      return <li>{all(token.tokens)}</li>;
    case 'table':
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell, at) => (
                <th key={at}>{all(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row, line) => (
              <tr key={line}>
                {row.map((cell, at) => (
                  <td key={at}>{all(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case 'code':
      return <CodeBlock what="code">{token.text}</CodeBlock>;
    case 'codespan':
      return (
        <code>
          <Text>{token.text}</Text>
        </code>
      );
    case 'strong':
      return <strong>{all(token.tokens)}</strong>;
    case 'em':
      return <em>{all(token.tokens)}</em>;
    case 'del':
      return <del>{all(token.tokens)}</del>;
    case 'hr':
      return <hr />;
    case 'br':
      return <br />;
    case 'link':
      if (token.href === `mailto:${token.text}`) return <Text>{token.text}</Text>;
      return <Destination href={token.href}>{token.text !== token.href && <Text>{token.text}</Text>}</Destination>;
    case 'image':
      return (
        <Destination href={token.href}>
          Image, not loaded: <Text>{token.text}</Text>
        </Destination>
      );
    case 'escape':
      return token.text;
    default:
      return token.type === 'text' && token.tokens ? all(token.tokens) : <Text lines>{token.raw}</Text>;
  }
}

export const Markdown = memo(({ children: text }: { children: string }): ReactNode => {
  return (
    <div className={styles.markdown}>
      {isUnwieldy(text) ? (
        <p>
          <Text lines fold={MAX_CHARACTERS}>
            {text}
          </Text>
        </p>
      ) : (
        all(Lexer.lex(text))
      )}
    </div>
  );
});
