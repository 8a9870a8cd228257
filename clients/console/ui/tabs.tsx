import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';

/** Each tab is an address, so that it can be linked to. The current one is the longest that the address begins with. */
export function Tabs({ label, tabs }: { label: string; tabs: { href: string; label: ReactNode }[] }): ReactNode {
  const [path] = useLocation();
  const [current] = tabs
    .filter(({ href }) => `${path}/`.startsWith(`${href}/`))
    .sort((a, b) => b.href.length - a.href.length);
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab === current ? 'page' : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  /** The words for each value. */
  options: Record<Value, string>;
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

/** A choice among a few, all in view. */
export function Segments<Value extends string>({ label, options, value, onChange }: SegmentsProps<Value>): ReactNode {
  return (
    <fieldset className="segments" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}
