import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { ChangeOptions } from '../../lib/client/index.ts';
import { Button } from './button.tsx';
import { type Form, submitted } from './form.tsx';
import { Problem } from './notice.tsx';
import { useChange } from './use-change.ts';

interface DialogProps {
  title: string;
  children: ComponentChildren;
  onClose(): void;
}

/** Open for as long as it is rendered. The browser traps the focus, and closes it on Escape unless it is `held`. */
export function Dialog({ title, children, onClose, held }: DialogProps & { held?: boolean }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Only closing it gives the focus back to whatever opened it.
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      closedby={held ? 'none' : 'closerequest'}
      // For browsers without `closedby`, where a second Escape still closes it.
      onCancel={(event) => held && event.preventDefault()}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
    >
      <div class="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface ChangeProps extends DialogProps {
  confirm: string;
  look?: 'primary' | 'danger';
  /** Makes the call with these options, which hold its key and the form's `reason`. */
  change(form: Form, options: ChangeOptions): Promise<void>;
}

/** Asks before a change, and closes once it is made. `onClose` should read again: a change in doubt may have landed. */
export function ChangeDialog({ title, children, confirm, look = 'primary', change, onClose }: ChangeProps): VNode {
  const { run, busy, error, inDoubt } = useChange(async (form: Form, key) => {
    await change(form, { key, reason: form.text('reason') });
    onClose();
  });

  return (
    <Dialog title={title} onClose={onClose} held={busy}>
      <form class="stack" onSubmit={submitted(run)}>
        <fieldset class="stack" disabled={inDoubt}>
          {children}
        </fieldset>
        <Problem error={error} />
        <div class="actions">
          <Button busy={busy} onPress={onClose}>
            {inDoubt ? 'Close' : 'Cancel'}
          </Button>
          <Button submits look={look} busy={busy}>
            {busy ? 'Working…' : inDoubt ? 'Try again' : confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
