import type { ReactNode } from 'react';
import { Input } from './form.tsx';

/** The field `value` of a form. What is typed stays in the element, and goes with it. */
export function SecretInput(): ReactNode {
  // Unlike "off", this keeps a browser from filling in the person's own password, and from offering to save the secret.
  return (
    <Input
      label="Value"
      name="value"
      type="password"
      required
      autoComplete="one-time-code"
      hint="It can never be shown again, here or anywhere."
    />
  );
}
