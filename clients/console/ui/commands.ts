// Whatever can be done from the keyboard. Each command is in the palette, and in the help sheet if it has keys.
import type { LucideIcon } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { createStore } from '../data/store.ts';

export interface Command {
  title: string;
  /** `n`, `g r` for G and then R, or `mod+k` for K with Ctrl or ⌘. */
  keys?: string;
  icon?: LucideIcon;
  run(): void;
}

const SEQUENCE_MS = 1200;

/** The commands of each component that is on screen. */
const offers = createStore<{ current: (Command | false)[] }[]>([]);

export function offeredCommands(): Command[] {
  return offers.get().flatMap(({ current }) => current.filter((command) => command !== false));
}

/** Offers these for as long as the component is drawn. */
export function useCommands(commands: (Command | false)[]): void {
  const latest = useRef(commands);
  latest.current = commands;
  useEffect(() => {
    offers.set([latest, ...offers.get()]);
    return () => offers.set(offers.get().filter((offer) => offer !== latest));
  }, []);
}

let previous = { key: '', at: 0 };

addEventListener('keydown', (event) => {
  const { key, target, ctrlKey, metaKey, altKey, repeat, timeStamp } = event;
  const isTyping =
    target instanceof HTMLElement && (target.isContentEditable || target.matches('input, textarea, select'));
  const isChord = ctrlKey || metaKey;
  if (altKey || repeat || (isTyping && !isChord) || document.querySelector('dialog[open]')) return;
  const follows = previous.key === 'g' && timeStamp - previous.at < SEQUENCE_MS;
  const keys = isChord ? `mod+${key}` : follows ? `g ${key}` : key;
  previous = { key: keys, at: timeStamp };
  const command = offeredCommands().find((offered) => offered.keys === keys);
  if (!command) return;
  event.preventDefault();
  command.run();
});
