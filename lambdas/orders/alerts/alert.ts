import type { Caller } from '../../domain/attribution.ts';
import type { Place } from '../../domain/instruction.ts';
import { isoTime } from '../../platform/clock.ts';
import { digestOf } from '../../platform/digest.ts';
import { type Refusal, refuse, refuseField } from '../../platform/refusal.ts';
import { ALERT_FRESH_MS, SECOND_MS } from '../../platform/timing.ts';
import type { Intent } from '../accept/admission.ts';

/** One firing of an alert. It asks the same of each account that its key has. */
export type Alert = {
  /** The sender's name for it, which many firings may share. */
  id?: string;
  firedAtMs: number;
} & Omit<Intent, 'accountId' | 'instruction'> &
  ({ action: 'place'; instruction: Place } | { action: 'close' | 'cancel'; symbol: string });

/**
 * The idempotency key of an alert on one account. A sender gives no delivery id, so the alert is known by what it says.
 * The secret is no part of it, so a rotation between two deliveries cannot double an order. Stored format.
 */
export function idempotencyKeyOf({ credentialId }: Caller, alert: Alert, accountId: string): string {
  const { id, firedAtMs, action, clientOrderId, comment } = alert;
  const asks = alert.action === 'place' ? alert.instruction.terms : { symbol: alert.symbol };
  const name = digestOf({ ...asks, credentialId, id, firedAtMs, action, clientOrderId, comment });
  return `alert:${name.slice(0, 22)}:${accountId}`;
}

/** An alert that is dated ahead would stay fresh for too long, so it is refused as well. */
export function staleness({ firedAtMs }: Alert, nowMs: number): Refusal | undefined {
  const rule = `within ${ALERT_FRESH_MS / SECOND_MS} seconds of its arrival, which was at ${isoTime(nowMs)}`;
  if (firedAtMs > nowMs + ALERT_FRESH_MS) return refuseField('time', `is in the future. It must be ${rule}`);
  if (firedAtMs + ALERT_FRESH_MS > nowMs) return undefined;
  return refuse(
    'request_expired',
    `The alert is stale. Its time is ${isoTime(firedAtMs)}, and must be ${rule}. In TradingView, use {{timenow}}, as {{time}} is the start of the bar.`,
  );
}
