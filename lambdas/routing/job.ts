import type { Account } from '../accounts/account.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { DEFAULT_VENUE_TIMEOUT_MS, EXIT_TIMEOUT_MS } from '../core/timing.ts';
import type { Operation } from '../model/operation.ts';
import type { Finding, OperationEvent } from '../model/transition.ts';
import { logFields } from '../operations/log-fields.ts';

/** Routing at work on one account. */
export interface Job {
  context: Context;
  account: Account;
  /** Someone is waiting for an answer, so a lookup gets one venue timeout in all rather than the whole invocation. */
  hurried?: boolean;
  /** The read only helps an exit, which goes without it if it is slow. */
  optional?: boolean;
}

/** An account that allows its venue more time than the default is taken to have a slow venue. */
export const exitTimeoutMs = ({ venue }: Account): number =>
  EXIT_TIMEOUT_MS * Math.max(1, venue.timeoutMs / DEFAULT_VENUE_TIMEOUT_MS);

export const lookUntilMs = ({ context, account, hurried, optional }: Job): number =>
  stopAtMs(context, optional ? exitTimeoutMs(account) : hurried ? account.venue.timeoutMs : undefined);

/** Call it before looking. It gives the function that turns what was found into an event. */
export function beginLookup({ context, account }: Job): (basis: Operation, finding: Finding) => OperationEvent {
  const startedAtMs = context.clock.nowMs();
  return (basis, finding) => {
    if (finding.kind === 'failed') context.log.warn('lookup failed', { ...logFields(basis), cause: finding.message });
    return { type: 'looked_up', finding, basis, startedAtMs, settleAfterMs: account.venue.settleAfterMs };
  };
}
