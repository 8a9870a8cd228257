// From what Ink hears to single keys. Quick typing comes as one text, and a paste must never count as keys.
import type { Key as Modifiers } from 'ink';

/** `name` is a character, `paste`, or a name such as `enter` or `ctrl-x`. `text` is what it types, if anything. */
export interface Key {
  name: string;
  text?: string;
}

const NAMED = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'page-up',
  pageDown: 'page-down',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  tab: 'tab',
  backspace: 'backspace',
  // Ink's name for what most terminals send for Backspace.
  delete: 'backspace',
} as const;
const CONTROLS: Record<string, string> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
};

function keyOf(character: string): Key {
  const code = character.charCodeAt(0);
  if (code >= 0x20 && code !== 0x7f) return { name: character, text: character };
  return { name: CONTROLS[character] ?? `ctrl-${String.fromCharCode(code + 0x60)}` };
}

export function keyReader(): (input: string, modifiers: Modifiers) => Key[] {
  let isPasting = false;
  return (input, modifiers) => {
    if (input === '[200~' || input === '[201~') {
      isPasting = input === '[200~';
      return [];
    }
    // Ctrl-C works even if the end of a paste never comes.
    if (modifiers.ctrl && input === 'c') return [{ name: 'ctrl-c' }];
    if (isPasting) return [{ name: 'paste', text: input.replace(/\r\n?/g, '\n') }];
    const [, name] = Object.entries(NAMED).find(([flag]) => modifiers[flag as keyof typeof NAMED]) ?? [];
    if (name) return [{ name: name === 'tab' && modifiers.shift ? 'shift-tab' : name }];
    if (modifiers.ctrl) return [{ name: `ctrl-${input}` }];
    return modifiers.meta ? [] : [...input].map(keyOf);
  };
}
