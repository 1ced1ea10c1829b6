import { useEffect, useRef, useState } from 'preact/hooks';
import { type CallOptions, RefusedError } from '../../lib/client/index.ts';

interface State<T> {
  /** The last good answer. It stays when a refresh fails, as an old answer is better than none. */
  value?: T;
  readAtMs?: number;
  error?: Error;
  /** An attempt went unanswered, and the client is making another. */
  struggling?: boolean;
}

export interface Reading<T> extends State<T> {
  refresh(): void;
}

/**
 * Reads when its component appears, so give that component a `key` that names what it reads.
 * `refreshAfterMs` says when to read again, if at all.
 */
export function useReading<T>(
  read: (options: CallOptions) => Promise<T>,
  refreshAfterMs: (value: T | undefined) => number | undefined = () => undefined,
): Reading<T> {
  const [state, setState] = useState<State<T>>({});
  const [round, setRound] = useState(0);
  const refresh = (): void => setRound((count) => count + 1);
  const latest = useRef({ read, refreshAfterMs, refresh });
  latest.current = { read, refreshAfterMs, refresh };

  useEffect(() => {
    const overtaken = new AbortController();
    const { signal } = overtaken;
    const update = (change: State<T>): void => {
      if (!signal.aborted) setState((before) => ({ ...before, error: undefined, struggling: false, ...change }));
    };
    const again = (value?: T): void => whenDue(latest.current.refreshAfterMs(value), signal, latest.current.refresh);

    latest.current.read({ signal, onRetry: () => update({ struggling: true }) }).then(
      (value) => {
        update({ value, readAtMs: Date.now() });
        again(value);
      },
      (error: Error) => {
        update({ error });
        if (!(error instanceof RefusedError)) again();
      },
    );
    return () => overtaken.abort();
  }, [round]);

  return { ...state, refresh };
}

/** A hidden tab gets no frames, so a console that was left open stops calling the API until it is looked at. */
function whenDue(afterMs: number | undefined, signal: AbortSignal, act: () => void): void {
  if (afterMs !== undefined) setTimeout(() => requestAnimationFrame(() => signal.aborted || act()), afterMs);
}
