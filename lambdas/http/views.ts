import type { Account } from '../accounts/account.ts';
import { isoTime } from '../core/clock.ts';
import { keyExpiresAtMs, type Order, type Outcome, outcomeOf, statusOf } from '../orders/order.ts';
import { acceptedAtMs, accountIdOf, publicId } from '../orders/order-id.ts';
import { logFields } from '../orders/order-store.ts';
import { json, problem, RETRY_SOON, type Reply, withHeaders } from './reply.ts';

/** Null while it is not known: an unknown is not a failure. */
const IS_EFFECTIVE: Record<Outcome, boolean | null> = {
  applied: true,
  partial: true,
  rejected: false,
  pending: null,
  unknown: null,
};

export function orderView(order: Order): object {
  const { id, terms, report } = order;
  // Null where the order may have filled and the venue has not said how much.
  const provablyUnfilled = order.progress.state === 'queued' || order.progress.state === 'rejected';
  return {
    id: publicId('ord', id),
    accountId: accountIdOf(id),
    operationId: publicId('op', id),
    status: statusOf(order),
    symbol: terms.symbol,
    side: terms.side,
    type: terms.type,
    quantity: terms.quantity,
    notional: terms.notional,
    limitPrice: terms.limitPrice,
    stopPrice: terms.stopPrice,
    timeInForce: terms.timeInForce,
    expiresAt: terms.expiresAt,
    extendedHours: terms.extendedHours,
    stopLoss: terms.stopLoss,
    takeProfit: terms.takeProfit,
    clientOrderId: order.clientOrderId,
    comment: order.comment,
    filledQuantity: report?.filledQuantity ?? (provablyUnfilled ? '0' : null),
    averagePrice: report?.averagePrice ?? null,
    ref: order.ref,
    venueOrderId: report?.venueOrderId ?? null,
    positionId: report?.positionId ?? null,
    venueStatus: report?.venueStatus ?? null,
    executions: report?.executions ?? [],
    legs: [],
    breaks: order.breaks?.map(({ atMs, was, became }) => ({ time: isoTime(atMs), was, became })),
    sendBy: isoTime(order.sendByMs),
    createdAt: isoTime(acceptedAtMs(id)),
  };
}

export function operationView(order: Order): object {
  const { progress, verdict, by } = order;
  const outcome = outcomeOf(order);
  const expiresAtMs = keyExpiresAtMs(order);
  return {
    operationId: publicId('op', order.id),
    outcome,
    is_effective: IS_EFFECTIVE[outcome],
    reason: progress.state === 'rejected' ? progress.reason : undefined,
    numericCode: verdict?.numericCode ?? null,
    stringCode: verdict?.stringCode ?? null,
    message: verdict?.message ?? (progress.state === 'queued' ? 'Accepted, and not yet sent.' : 'Being sent.'),
    idempotencyKey: by.idempotencyKey,
    keyExpiresAt: expiresAtMs === undefined ? null : isoTime(expiresAtMs),
    audit: { actor: by.actor, reason: by.reason ?? null, key_id: by.credentialId },
    order: orderView(order),
  };
}

/** The one place where an outcome becomes an HTTP status. */
export function operationReply(order: Order): Reply {
  const view = operationView(order);
  const logged = logFields(order);
  switch (outcomeOf(order)) {
    case 'applied':
    case 'partial':
      return withHeaders({ ...json(201, view), logged }, { location: `/v1/orders/${publicId('ord', order.id)}` });
    case 'pending':
    case 'unknown':
      return withHeaders(
        { ...json(202, view), logged },
        { location: `/v1/operations/${publicId('op', order.id)}`, ...RETRY_SOON },
      );
    case 'rejected':
      return { ...problem(424, 'rejected', 'The order did not trade. A fresh attempt needs a new key.', view), logged };
  }
}

export function accountView({ id, name, venue, createdAtMs }: Account): object {
  const { type, baseUrl, accountId, timeoutMs, settleAfterMs } = venue;
  return { id, name, venue: { type, baseUrl, accountId, timeoutMs, settleAfterMs }, createdAt: isoTime(createdAtMs) };
}
