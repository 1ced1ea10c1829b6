import type { Context } from '../domain/context.ts';
import { type Operation, precedes } from '../domain/operation.ts';
import { type Refusal, refuse } from '../platform/refusal.ts';

/** An account or an organisation. While it is undeployed it takes on no new exposure. */
export interface Switchable {
  undeployed?: boolean;
  /** When the switch was last thrown. What was queued before then stays stopped, however soon it is deployed again. */
  stoppedAtMs?: number;
}

export const switched = ({ clock }: Context, { stoppedAtMs }: Switchable, undeployed: boolean): Switchable => ({
  undeployed,
  stoppedAtMs: undeployed ? clock.nowMs() : stoppedAtMs,
});

export const isStopped = ({ undeployed, stoppedAtMs = 0 }: Switchable, queued?: Operation): boolean =>
  undeployed === true || (queued !== undefined && precedes(queued, stoppedAtMs));

/**
 * For one request to deploy. It is planned again after a lost race, and must not then lift a switch that was thrown while
 * it ran. Give the returned function the state at each planning.
 */
export function overtakenByUndeploy(): (state: Switchable) => Refusal | undefined {
  let first: Switchable | undefined;
  return (state) => {
    first ??= state;
    return first.stoppedAtMs === state.stoppedAtMs
      ? undefined
      : refuse('account_undeployed', 'An undeploy came while this call ran, and it stands.');
  };
}
