import type { Grant } from '../../accounts/credentials/credential.ts';
import { isBatch, type Submission } from '../../domain/batch.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { isOrder } from '../../domain/operation.ts';
import { scopes } from '../../idempotency/keyed-request.ts';
import type { Call } from '../../idempotency/mutation.ts';
import type { Once } from '../../idempotency/run-once.ts';
import { refuse } from '../../platform/refusal.ts';
import { ALERT_CLAIM_MS, ALERT_FRESH_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { flatten } from '../accept/flatten.ts';
import { submit } from '../accept/submit.ts';
import type { TradingCall, TradingRequest } from '../accept/trading-request.ts';
import { execute, load } from '../execute.ts';
import { stopsOver } from '../send/queue-stop.ts';
import { type Alert, idempotencyKeyOf, staleness } from './alert.ts';

/** An entry that is delivered late would otherwise leave a position that its strategy believes to be closed. */
const OVERTAKEN = refuse(
  'request_expired',
  'A close or a cancel of this symbol fired after this alert, and came first.',
);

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
  const admit: TradingRequest['admit'] = async (state, acceptance) => {
    const plan = staleness(alert, context.clock.nowMs()) ?? (await request.admit(state, acceptance));
    if (plan.kind === 'refused' || !state.account || isBatch(plan.value) || !isOrder(plan.value)) return plan;
    const stops = await stopsOver({ context, account: state.account }, plan.value);
    return stops.some(({ firedAtMs = 0 }) => firedAtMs > alert.firedAtMs) ? OVERTAKEN : plan;
  };
  return execute(context, await load(context, call, { ...request, admit }), grant);
}

function requestFor(context: Context, call: TradingCall, alert: Alert, accountId: string): TradingRequest {
  const { firedAtMs, clientOrderId, comment, sendByMs, ifLost, allowDuplicate } = alert;
  if (alert.action !== 'place') {
    const kind = alert.action === 'close' ? 'liquidate' : 'cancel_all';
    return flatten(context, call, { kind, accountId, symbol: alert.symbol, comment, sendByMs, firedAtMs });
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
