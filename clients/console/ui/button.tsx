import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'wouter';

interface Look {
  kind?: 'primary' | 'danger' | 'quiet';
  small?: boolean;
  icon?: LucideIcon;
}

interface ButtonProps extends Look, ComponentProps<'button'> {
  busy?: boolean;
  /** The name of a button that shows only its icon. */
  label?: string;
}

export function Button({ kind, small, icon: Icon, busy, label, disabled, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className="button"
      data-kind={kind}
      data-small={small}
      data-icon-only={children ? undefined : true}
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** A link to another page, that looks like a button. */
export function LinkButton({
  kind,
  small,
  icon: Icon,
  href,
  children,
}: Look & { href: string; children: ReactNode }): ReactNode {
  return (
    <Link href={href} className="button" data-kind={kind} data-small={small}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
