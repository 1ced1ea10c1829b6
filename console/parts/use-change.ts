import { useRef } from 'preact/hooks';
import { OutcomeUnknownError, RefusedError, randomKey } from '../../lib/client/index.ts';
import { type Action, useAction } from './use-action.ts';

export interface Change<Input> extends Action<Input> {
  /** An attempt may have landed, so `run` now repeats it, whatever it is given. */
  inDoubt: boolean;
}

/** The console keeps the rule that it teaches: one intent has one key, until its outcome is known. */
export function useChange<Input>(change: (input: Input, key: string) => Promise<void>): Change<Input> {
  const unanswered = useRef<{ input: Input; key: string } | undefined>(undefined);

  const action = useAction(async (input: Input) => {
    const intent = unanswered.current ?? { input, key: randomKey() };
    try {
      await change(intent.input, intent.key);
      unanswered.current = undefined;
    } catch (cause) {
      // A refusal speaks only for its own request, and not for the one that went unanswered.
      if (cause instanceof RefusedError && unanswered.current)
        throw new OutcomeUnknownError(intent.key, `a retry was refused: ${cause.message}`, { cause });
      if (cause instanceof OutcomeUnknownError) unanswered.current = intent;
      throw cause;
    }
  });

  return { ...action, inDoubt: unanswered.current !== undefined };
}
