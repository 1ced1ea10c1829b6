import { isKind, type Records, type Subject } from './records.ts';
import { isSettled, tookEffect, type View } from './views.ts';
import { type Violations, violation } from './violation.ts';

/** A batch of orders has the legs that were asked for, sends them stage by stage, and sums them up truly. */
export function* batchViolations(records: Records, { intent, claims }: Subject): Violations {
  if (intent.wish.kind !== 'batch') return;
  for (const { view } of claims) {
    const { legs = [], outcome } = view;
    if (legs.length !== intent.wish.legs.length) yield violation('lost', 'a batch has other legs than were asked for');
    if (outcome !== summaryOf(legs)) yield violation('false outcome', `batch falsely called ${outcome}`);
  }

  const legs = records.operationsOf(intent).filter((leg) => isKind(leg, 'place'));
  for (const earlier of legs) {
    const { stage = 0, terms } = earlier.instruction;
    const order = records.orderOf(earlier);
    const endedAtMs = order && terms.type === 'market' ? (order.endedAtMs ?? Infinity) : 0;
    const doneAtMs = Math.max(endedAtMs, ...earlier.arrivals.map(({ atMs }) => atMs));
    const later = legs.filter(({ instruction }) => (instruction.stage ?? 0) > stage);
    const early = later.flatMap(({ arrivals }) => arrivals).find(({ atMs }) => atMs < doneAtMs);
    if (early) yield violation('wrong trade', 'a leg went before an earlier stage had ended', early);
    const sent = later.flatMap(({ arrivals }) => arrivals)[0];
    if (sent && intent.wish.stopOnRejection && earlier.view.outcome === 'rejected')
      yield violation('wrong trade', 'a leg went though an earlier stage had a rejection', sent);
  }
}

function summaryOf(legs: View[]): string {
  const has = (outcome: string): boolean => legs.some((leg) => leg.outcome === outcome);
  if (!legs.every(isSettled)) return has('pending') ? 'pending' : 'unknown';
  if (has('rejected')) return legs.some(tookEffect) ? 'partial' : 'rejected';
  return has('partial') ? 'partial' : 'applied';
}
