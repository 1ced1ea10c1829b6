import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Instruction } from '../model/instruction.ts';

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

export const isStopped = (
  { undeployed, stoppedAtMs = 0 }: Switchable,
  acceptedAtMs = Number.POSITIVE_INFINITY,
): boolean => undeployed === true || acceptedAtMs <= stoppedAtMs;

/** What the switch stops. Cancels, closes and changes to a stop-loss or take-profit go on. */
export function addsExposure(instruction: Instruction): boolean {
  // Alone, the first half of a replace would take away an order that was meant to stay.
  if (instruction.kind === 'cancel') return instruction.forReplacement === true;
  if (instruction.kind !== 'amend') return instruction.kind === 'place';
  const { stopLoss: _stopLoss, takeProfit: _takeProfit, ...entry } = instruction.changes;
  return Object.values(entry).some(Boolean) || instruction.native?.openPrice !== undefined;
}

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
