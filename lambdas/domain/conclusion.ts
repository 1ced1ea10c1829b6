import type { Id } from './id.ts';
import type { Ending, RejectionReason } from './operation.ts';

/** How an operation ends, as read from the state of what it acts on. */
export interface Conclusion {
  kind: 'concluded';
  ending: Ending;
  message: string;
  /** An amendment has changed something, though not all that was asked. */
  partDone?: true;
}

export const conclude = (ending: Ending, message: string): Conclusion => ({ kind: 'concluded', ending, message });
export const applied = (message: string): Conclusion => conclude({ state: 'applied' }, message);
export const noChange = (message: string): Conclusion => conclude({ state: 'no_change' }, message);
export const rejected = (reason: RejectionReason, message: string): Conclusion =>
  conclude({ state: 'rejected', reason }, message);

/** `by` is the cancel that withdrew the order, or the cancel-all or liquidation that did. */
export const canceledBeforeSend = (by: Id): Conclusion =>
  conclude({ state: 'rejected', reason: 'canceled_before_send', by }, 'Canceled before it was sent.');
