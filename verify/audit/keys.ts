import type { Heard, Intent, Violation } from './evidence.ts';
import type { Records } from './records.ts';

const isOutcome = ({ status, view }: Heard): boolean => (status < 300 || status === 424) && !view.voided;

/** A key has one answer, however often and in whatever order it is asked. */
export function* keyViolations(records: Records, intent: Intent): Generator<Violation> {
  const listed = records.operationsOf(intent);
  // A replace is a cancel and an order, and its key leads to the order.
  const leading = listed.filter(({ kind }) => kind !== 'cancel' || !listed.some((other) => other.replacedOrder));
  const stored = new Set(leading.map(({ batchId, operationId }) => batchId ?? operationId));
  const outcomes = intent.heard.filter(isOutcome);
  const trades = new Set([...stored, ...outcomes.map(({ view }) => view.operationId)]);

  if (trades.size > 1) yield { kind: 'two answers', detail: `it has led to ${[...trades].join(' and ')}` };
  const known = new Set(listed.map(({ operationId }) => operationId));
  const lost = outcomes.flatMap(({ view }) => view.legs ?? [view]).find(({ operationId }) => !known.has(operationId));
  if (lost) yield { kind: 'lost', detail: `${lost.operationId} was accepted, and is not on record` };

  for (const heard of intent.heard) {
    const { view, after, alone, replayed } = heard;
    if (view.voided && trades.size > 0) yield { kind: 'two answers', detail: 'it was voided, and has an operation' };
    if (after === 'misuse' && isOutcome(heard)) yield { kind: 'two answers', detail: 'another request was let in' };
    if (alone && (replayed || view.code === 'idempotency_in_flight'))
      yield { kind: 'two answers', detail: 'its first request was taken for a retry' };
    if (hidesOrder(records, intent, heard, stored))
      yield { kind: 'two answers', detail: `${view.code} hid an operation that was there before its cause` };
  }
}

function hidesOrder(records: Records, intent: Intent, { view, after }: Heard, own: Set<unknown>): boolean {
  if (after !== 'request') return false;
  const arrivedMs = Math.min(...intent.marks.flatMap((mark) => records.marked(mark)).map(({ atMs }) => atMs));
  switch (view.code) {
    case 'request_expired':
      return arrivedMs < (intent.sendByMs ?? 0) - records.evidence.skewMs;
    case 'account_undeployed':
      return arrivedMs < records.evidence.firstUndeployMs;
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
