// A dialog is open for as long as it is drawn: `{isOpen && <Dialog … />}`.
import { useMutation } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { Button } from './button.tsx';
import { ErrorNotice } from './states.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children?: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('.input')?.focus();
    // Closing it gives the focus back to whatever opened it.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className="dialog"
      data-wide={wide}
      aria-labelledby={id}
      closedby="any"
      onClose={({ target }) => target === ref.current && onClose()}
    >
      <div className="stack">
        <header className="row spread">
          <h2 id={id}>{title}</h2>
          <Button kind="quiet" icon={X} label="Close" onClick={onClose} />
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps extends DialogProps {
  /** The words on the button, which say what it does. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** Given the fields inside. The dialog closes when it resolves, and shows why if it rejects. */
  onConfirm(fields: FormData): Promise<unknown>;
}

/** A question or a form, with one button that acts. */
export function Confirm({ action, danger, disabled, onConfirm, children, ...dialog }: ConfirmProps): ReactNode {
  const { mutate, isPending, error } = useMutation({
    mutationFn: (fields: FormData) => onConfirm(fields),
    onSuccess: () => dialog.onClose(),
    gcTime: 0,
  });
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        <ErrorNotice error={error} />
        <div className="row dialog-actions">
          <Button onClick={dialog.onClose}>Go back</Button>
          <Button type="submit" kind={danger ? 'danger' : 'primary'} busy={isPending} disabled={disabled}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
