import { createStore } from '../data/store.ts';

export const THEMES = { system: 'System', light: 'Light', dark: 'Dark' };
type Theme = keyof typeof THEMES;
const KEY = 'sluice-theme';

export const theme = createStore((localStorage.getItem(KEY) ?? 'system') as Theme);

export function applyTheme(chosen: Theme): void {
  document.documentElement.dataset.theme = chosen;
  localStorage.setItem(KEY, chosen);
  theme.set(chosen);
}
