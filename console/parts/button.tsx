import type { ComponentChildren, VNode } from 'preact';

interface Props {
  children: ComponentChildren;
  onPress?(): void;
  submits?: boolean;
  look?: 'primary' | 'danger';
  busy?: boolean;
  /** Its full name, where every row of a table has the same button. */
  label?: string;
}

/** A busy button is not `disabled`, which would throw the keyboard's focus away. */
export function Button({ children, onPress, submits, look, busy, label }: Props): VNode {
  function click(event: MouseEvent): void {
    // The second half of a double click may land on whatever the first half brought up.
    if (busy || event.detail > 1) event.preventDefault();
    else onPress?.();
  }
  return (
    <button type={submits ? 'submit' : 'button'} class={look} aria-disabled={busy} aria-label={label} onClick={click}>
      {children}
    </button>
  );
}
