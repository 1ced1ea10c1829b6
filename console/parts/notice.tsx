import type { ComponentChildren, VNode } from 'preact';
import { OutcomeUnknownError, RefusedError, UnavailableError } from '../../lib/client/index.ts';

/** `open` is for what is not known yet, which must never look like failure. */
export type Tone = 'good' | 'open' | 'bad' | 'plain';

export const Notice = ({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode => (
  <div class={`notice ${tone}`} role={tone === 'bad' || tone === 'open' ? 'alert' : 'status'}>
    {children}
  </div>
);

export function Problem({ error, children }: { error?: Error; children?: ComponentChildren }): VNode | null {
  if (!error) return null;
  const [tone, headline, detail] = explain(error);
  return (
    <Notice tone={tone}>
      <p>
        <strong>{headline}</strong> {detail}
      </p>
      {children}
    </Notice>
  );
}

function explain(error: Error): [Tone, headline: string, detail: string] {
  if (error instanceof OutcomeUnknownError)
    return [
      'open',
      'This may or may not have happened.',
      `Trying again is safe: it cannot act twice. ${error.message}`,
    ];
  if (error instanceof UnavailableError) return ['bad', 'This could not be read.', error.message];
  if (!(error instanceof RefusedError)) return ['bad', 'That did not work.', error.message];
  if (error.status === 401)
    return ['bad', 'That API key is not valid.', 'Check that it is whole, and has not been revoked or rotated.'];
  if (error.code === 'forbidden') return ['open', 'Your key is not allowed to do this.', error.problem.detail];
  return ['bad', 'Orderonce refused this.', error.problem.detail];
}
