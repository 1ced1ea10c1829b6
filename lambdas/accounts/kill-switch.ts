import type { Context } from '../core/context.ts';
import type { Instruction } from '../operations/instruction.ts';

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

/** Cancels, closes and changes to a stop-loss or take-profit go on whatever the switch says. */
export function addsExposure(instruction: Instruction): boolean {
  if (instruction.kind !== 'amend') return instruction.kind === 'place';
  const { stopLoss: _stopLoss, takeProfit: _takeProfit, ...entry } = instruction.changes;
  return Object.values(entry).some(Boolean) || instruction.native?.openPrice !== undefined;
}
