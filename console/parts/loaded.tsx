import type { ComponentChildren, VNode } from 'preact';
import { RefusedError } from '../../lib/client/index.ts';
import { Button } from './button.tsx';
import { Notice, Problem } from './notice.tsx';
import { Time } from './time.tsx';
import type { Reading } from './use-reading.ts';

/** The states that every read goes through. What may be out of date always says so. */
export function Loaded<T>({
  reading,
  children,
}: {
  reading: Reading<T>;
  children(value: T): ComponentChildren;
}): VNode {
  const { value, readAtMs, error, struggling, refresh } = reading;
  const asOf = readAtMs !== undefined && (
    <p>
      What is shown was read at <Time at={readAtMs} />.
    </p>
  );
  return (
    <>
      <Problem error={error}>
        {asOf}
        {!(error instanceof RefusedError) && <Button onPress={refresh}>Try again</Button>}
      </Problem>
      {struggling && (
        <Notice tone="open">
          <p>Orderonce has not answered. Still trying…</p>
          {asOf}
        </Notice>
      )}
      {value !== undefined && children(value)}
      {value === undefined && !error && !struggling && (
        <p class="empty" role="status">
          Loading…
        </p>
      )}
    </>
  );
}
