import type { Grant } from '../../accounts/credentials/credential.ts';
import type { Submission } from '../../domain/batch.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { scopes } from '../../idempotency/keyed-request.ts';
import type { Call } from '../../idempotency/mutation.ts';
import type { Once } from '../../idempotency/run-once.ts';
import { ALERT_CLAIM_MS, ALERT_FRESH_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { flatten } from '../accept/flatten.ts';
import { submit } from '../accept/submit.ts';
import type { TradingCall, TradingRequest } from '../accept/trading-request.ts';
import { execute, load } from '../execute.ts';
import { type Alert, idempotencyKeyOf, staleness } from './alert.ts';

/**
 * Stores an alert's order, liquidation or cancel-all on one account, for the workflow to send. Each account has a key
 * of its own, so one that refuses holds up no other, and a second delivery completes what a crash left undone.
 */
export async function acceptAlert(
  given: Context,
  { caller, attribution }: Omit<Call, 'waitUntilMs'>,
  grant: Grant,
  alert: Alert,
  accountId: string,
): Promise<Once<Submission>> {
  // However short the stack's retention is, the key must outlast the alert's freshness.
  const keyRetentionMs = Math.max(given.settings.keyRetentionMs, 2 * ALERT_FRESH_MS);
  const context = { ...given, settings: { ...given.settings, keyRetentionMs } };
  const { clientOrderId } = alert;
  const key = idempotencyKeyOf(caller, alert, accountId);
  const call: TradingCall = {
    caller,
    attribution: { ...attribution, idempotencyKey: key },
    key: { scope: scopes.trading(caller), key },
    name: clientOrderId === undefined ? undefined : { accountId, clientOrderId, isOfOrder: true },
    // A firing has one time, so the same key is never a new intent.
    allowDuplicate: false,
    inline: false,
    respondAsync: true,
    storesOnly: true,
    claimMs: ALERT_CLAIM_MS,
    // A repeat that meets a claim must not be told that the alert is stored before it is.
    waitUntilMs: stopAtMs(context),
  };
  const request = requestFor(context, call, alert, accountId);
  // Judged after the key, so that a late repeat is shown the trade that its first delivery made.
  const admit: TradingRequest['admit'] = async (state, acceptance) =>
    staleness(alert, context.clock.nowMs()) ?? request.admit(state, acceptance);
  return execute(context, await load(context, call, { ...request, admit }), grant);
}

function requestFor(context: Context, call: TradingCall, alert: Alert, accountId: string): TradingRequest {
  const { firedAtMs, clientOrderId, comment, sendByMs, ifLost, allowDuplicate } = alert;
  if (alert.action !== 'place') {
    const kind = alert.action === 'close' ? 'liquidate' : 'cancel_all';
    return flatten(context, call, { kind, accountId, symbol: alert.symbol, comment, sendByMs });
  }
  return submit(context, call, {
    accountId,
    instruction: alert.instruction,
    clientOrderId,
    comment,
    sendByMs: sendByMs ?? firedAtMs + (ifLost === 'resend' ? RESEND_WITHIN_MS : ALERT_FRESH_MS),
    ifLost,
    allowDuplicate,
  });
}
