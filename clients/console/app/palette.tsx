import { ArrowRight } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { type Command, offeredCommands } from '../ui/commands.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Input } from '../ui/form.tsx';

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

function Keys({ keys }: { keys: string }): ReactNode {
  return (
    <span className="keys">
      {keys.split(/[ +]/).map((key) => (
        <kbd key={key}>{key === 'mod' ? MODIFIER : key.toUpperCase()}</kbd>
      ))}
    </span>
  );
}

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const [typed, setTyped] = useState('');
  const [position, setPosition] = useState(0);
  const words = typed.toLowerCase().split(' ');
  const found = offeredCommands().filter(
    ({ title, keys }) => keys !== 'mod+k' && words.every((word) => title.toLowerCase().includes(word)),
  );

  function choose(command: Command | undefined): void {
    onClose();
    command?.run();
  }
  function steer(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || found.length === 0) return;
    event.preventDefault();
    if (step === 0) choose(found[position]);
    const next = (position + step + found.length) % found.length;
    setPosition(next);
    document.getElementById(`command-${next}`)?.scrollIntoView({ block: 'nearest' });
  }

  return (
    <Dialog title="Commands" onClose={onClose}>
      <Input
        label="Find a command"
        hideLabel
        placeholder="Type a page or an action"
        autoComplete="off"
        role="combobox"
        aria-expanded
        aria-controls="commands"
        aria-activedescendant={found[position] && `command-${position}`}
        value={typed}
        onKeyDown={steer}
        onChange={({ target }) => {
          setTyped(target.value);
          setPosition(0);
        }}
      />
      <div id="commands" className="menu" role="listbox" aria-label="Commands">
        {found.map((command, index) => {
          const { title, keys, icon: Icon = ArrowRight } = command;
          return (
            <button
              key={title}
              id={`command-${index}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={index === position}
              onClick={() => choose(command)}
            >
              <Icon />
              {title}
              {keys && <Keys keys={keys} />}
            </button>
          );
        })}
      </div>
      {found.length === 0 && <p className="quiet">No command matches.</p>}
    </Dialog>
  );
}

export function Shortcuts({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <ul className="plain-list stack tight">
        {offeredCommands().map(
          ({ title, keys }) =>
            keys && (
              <li key={title} className="row spread">
                {title}
                <Keys keys={keys} />
              </li>
            ),
        )}
      </ul>
    </Dialog>
  );
}
