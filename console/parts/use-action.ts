import { useRef, useState } from 'preact/hooks';

export interface Action<Input> {
  run(input: Input): Promise<void>;
  busy: boolean;
  error?: Error;
}

/** Something that a person starts, one at a time. */
export function useAction<Input>(act: (input: Input) => Promise<void>): Action<Input> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  // State changes only with the next render, and a second press can come before that.
  const running = useRef(false);

  async function run(input: Input): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await act(input);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    } finally {
      running.current = false;
    }
  }

  return { ...state, run };
}
