import type { ComponentChildren, TargetedInputEvent, TargetedSubmitEvent, VNode } from 'preact';
import { useId } from 'preact/hooks';

export interface Form {
  /** Trimmed, and empty if it was left out. */
  text(name: string): string;
  all(name: string): string[];
}

export const submitted =
  (use: (form: Form) => void) =>
  (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    use({ text: (name) => String(data.get(name) ?? '').trim(), all: (name) => data.getAll(name).map(String) });
  };

interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  secret?: boolean;
  autofocus?: boolean;
  required?: boolean;
  maxLength?: number;
  value?: string;
  onInput?(event: TargetedInputEvent<HTMLInputElement>): void;
}

export function Field({ label, hint, secret, ...input }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        {...input}
        {...(secret ? { type: 'password' } : { type: 'text' })}
        id={id}
        aria-describedby={hint && `${id}-hint`}
        // Spaces alone would pass `required`.
        pattern={input.required ? '.*\\S.*' : undefined}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps {
  type: 'radio' | 'checkbox';
  name: string;
  value: string;
  children: ComponentChildren;
}

export const Choice = ({ children, ...input }: ChoiceProps): VNode => (
  <label class="choice">
    <input {...input} required={input.type === 'radio'} />
    <span>{children}</span>
  </label>
);

/** `ChangeDialog` sends it as `X-Reason`. */
export const ReasonField = ({ required }: { required?: boolean }): VNode => (
  <Field
    label="Reason"
    hint={`${required ? '' : 'Optional. '}It goes in the audit log.`}
    name="reason"
    maxLength={500}
    required={required}
  />
);
