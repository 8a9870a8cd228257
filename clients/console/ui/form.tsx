// Each control comes with its label, hint and error. The rest of its props are the element's own.
import { type ComponentProps, type ReactNode, useId } from 'react';

interface Labelled {
  label: string;
  /** Only a screen reader is told the label. */
  hideLabel?: boolean;
  hint?: ReactNode;
  error?: string;
  mono?: boolean;
}

function Field<Props extends Labelled>({
  as: Control,
  props,
}: {
  as: 'input' | 'textarea' | 'select';
  props: Props;
}): ReactNode {
  const { label, hideLabel, hint, error, mono, ...rest } = props;
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={hideLabel ? 'unseen' : undefined}>
        {label}
      </label>
      <Control
        id={id}
        className={mono ? 'input mono' : 'input'}
        aria-invalid={error ? true : undefined}
        aria-describedby={error || hint ? `${id}-note` : undefined}
        {...rest}
      />
      {(error || hint) && (
        <p id={`${id}-note`} role={error ? 'alert' : undefined}>
          {error || hint}
        </p>
      )}
    </div>
  );
}

export function Input(props: Labelled & ComponentProps<'input'>): ReactNode {
  return <Field as="input" props={props} />;
}

export function TextArea(props: Labelled & ComponentProps<'textarea'>): ReactNode {
  return <Field as="textarea" props={{ rows: 3, ...props }} />;
}

export function Select(props: Labelled & ComponentProps<'select'>): ReactNode {
  return <Field as="select" props={props} />;
}

/** A checkbox, or with `type="radio"` a radio button. */
export function Checkbox({ label, ...rest }: { label: ReactNode } & ComponentProps<'input'>): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...rest} />
      <span>{label}</span>
    </label>
  );
}
