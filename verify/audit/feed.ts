import type { Operation, Records } from './records.ts';
import { type FeedEvent, isSettled, type View } from './views.ts';
import { type Violations, violation } from './violation.ts';

type OperationEvent = FeedEvent<View>;

/** The feed has told of all that became of each operation, and never went back to an older state. */
export function* feedViolations(records: Records): Violations {
  const { feed } = records.evidence;
  if (!feed) return;
  const told = feed.filter(({ type }) => /^(operation|order)\./.test(type)) as OperationEvent[];
  const byOperation = Map.groupBy(told, ({ data }) => data.operationId);
  for (const operation of records.operations) {
    const { operationId = '' } = operation.view;
    const events = byOperation.get(operationId) ?? [];
    for (const type of typesDue(records, operation))
      if (!events.some((event) => event.type === type)) yield violation('missed event', `no ${type}`, operationId);
    const settling = events.findLast(({ type }) => type === 'operation.settled');
    if (settling && settling.data.is_effective !== operation.view.is_effective)
      yield violation('missed event', 'the feed ends on another outcome', settling);
    if (events.some((event, index) => isOlder(event, events[index - 1])))
      yield violation('missed event', 'the feed went back to an older state', operationId);
  }
}

export function* webhookViolations({ evidence: { feed = [], deliveredIds } }: Records): Violations {
  const delivered = new Set(deliveredIds);
  const missed = deliveredIds && feed.find(({ id }) => !delivered.has(id));
  if (missed) yield violation('missed event', 'the webhook never got an event', `${missed.id} ${missed.type}`);
}

function typesDue(records: Records, operation: Operation): string[] {
  const { view } = operation;
  if (!isSettled(view)) return [];
  const order = view.kind === 'place' ? records.orderOf(operation) : undefined;
  const isDue = {
    'operation.settled': true,
    'order.filled': (order?.filled ?? 0) > 0,
    'order.ended': order?.state === 'canceled' || order?.state === 'expired',
  };
  return Object.entries(isDue).flatMap(([type, due]) => (due ? [type] : []));
}

/** An event of a cancel or an amendment shows its target as that stood when the event was appended. */
function isOlder({ type, data }: OperationEvent, before: OperationEvent | undefined): boolean {
  if (data.kind === 'place') return (data.order?.version ?? 0) < (before?.data.order?.version ?? 0);
  return type === 'operation.unknown' && before?.type === 'operation.settled';
}
