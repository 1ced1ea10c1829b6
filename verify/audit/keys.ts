import type { Heard, Intent } from './evidence.ts';
import type { Records } from './records.ts';
import { type Violations, violation } from './violation.ts';

const isOutcome = ({ status, view }: Heard): boolean => (status < 300 || status === 424) && !view.voided;

/** A key has one answer, however often and in whatever order it is asked. */
export function* keyViolations(records: Records, intent: Intent): Violations {
  const listed = records.operationsOf(intent).map(({ view }) => view);
  // A replace is a cancel and an order, and its key leads to the order.
  const leading = listed.filter(({ kind }) => kind !== 'cancel' || intent.wish.kind !== 'replace');
  const stored = new Set(leading.map(({ batchId, operationId }) => batchId ?? operationId));
  const outcomes = intent.heard.filter(isOutcome);
  const trades = new Set([...stored, ...outcomes.flatMap(({ view }) => view.operationId ?? [])]);

  if (trades.size > 1) yield violation('two answers', 'a key led to two operations', [...trades]);
  const known = new Set([...listed, ...records.evidence.batches].map(({ operationId }) => operationId));
  const lost = outcomes
    .flatMap(({ view }) => view.legs ?? [view])
    .find(({ operationId }) => operationId && !known.has(operationId));
  if (lost) yield violation('lost', 'an operation was accepted, and is not on record', lost.operationId);

  for (const heard of intent.heard) {
    const { view, after, alone, replayed } = heard;
    if (view.voided && trades.size > 0) yield violation('two answers', 'a key was voided, and has an operation');
    if (after === 'misuse' && isOutcome(heard)) yield violation('two answers', 'another request was let in');
    if (alone && (replayed || view.code === 'idempotency_in_flight'))
      yield violation('two answers', 'a first request was taken for a retry');
    if (hidesOrder(records, intent, heard, stored))
      yield violation('two answers', 'a refusal hid an operation that was there before its cause', view.code);
  }
}

function hidesOrder(records: Records, intent: Intent, { view, after }: Heard, own: Set<unknown>): boolean {
  if (after !== 'request') return false;
  const { restrictions, skewMs } = records.evidence;
  const sent = records.operationsOf(intent).filter(({ instruction }) => instruction.kind !== 'cancel');
  const arrivedMs = Math.min(...sent.flatMap(({ arrivals }) => arrivals).map(({ atMs }) => atMs));
  switch (view.code) {
    case 'request_expired':
      return arrivedMs < (intent.sendByMs ?? 0) - skewMs;
    case 'account_undeployed':
    case 'limit_exceeded':
      return restrictions.some(({ reason, askedAtMs }) => reason === view.code && arrivedMs < askedAtMs);
    case 'idempotency_conflict':
      return true;
    case 'idempotency_key_voided':
      return own.size > 0;
    case 'duplicate_client_order_id':
    case 'unresolved_duplicate':
    case 'replace_in_progress':
      return own.has(view.operationId);
    default:
      return false;
  }
}
