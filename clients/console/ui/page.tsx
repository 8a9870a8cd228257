import { ChevronLeft } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';

interface PageHeaderProps {
  /** Also names the browser's tab. */
  title: string;
  /** Shown in place of the title. */
  heading?: ReactNode;
  badges?: ReactNode;
  description?: ReactNode;
  back?: { href: string; label: string };
  actions?: ReactNode;
}

export function PageHeader({ title, heading, badges, description, back, actions }: PageHeaderProps): ReactNode {
  return (
    <header className="page-header">
      <title>{`${title} · Sluice`}</title>
      <div className="stack tight">
        {back && (
          <Link href={back.href} className="back">
            <ChevronLeft />
            {back.label}
          </Link>
        )}
        <div className="row">
          <h1>{heading ?? title}</h1>
          {badges}
        </div>
      </div>
      {actions && <div className="row">{actions}</div>}
      {description && <div className="page-description quiet">{description}</div>}
    </header>
  );
}

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, actions, flush, children }: CardProps): ReactNode {
  return (
    <section className="card">
      {title && (
        <header className="row spread">
          <h2>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      <div className="card-body stack" data-flush={flush}>
        {children}
      </div>
    </section>
  );
}

/** Names and values. One whose value is undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined && value !== false);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
