import { type Batch, isSettled, type Operation, type Order, type Trace } from '../../lib/client/index.ts';
import type { Tone } from '../parts/notice.tsx';
import { TONES } from '../parts/outcome.tsx';

/** The answer to "did my order go through?", in words. Only a proven rejection is ever "No". */

export interface Verdict {
  sentence: string;
  tone: Tone;
  /** What else must be known before acting on it. */
  notes: string[];
}

export function verdictOf({ operation: trade, related }: Trace): Verdict {
  const isBatch = 'legs' in trade;
  const notes = [
    !isSettled(trade) && 'It settles by itself, and this page will follow. Do not send it again under a new key.',
    !isBatch && trade.order?.breaks?.length && 'The venue contradicted an earlier answer. This is the corrected one.',
    !isBatch &&
      (trade.close ?? trade.order)?.missingSince &&
      'The venue has stopped showing this order. Ask the broker.',
    ...(isBatch ? (trade.remaining ?? []) : []).map(
      (open) => `Still open: ${open.side} ${open.quantity} ${open.symbol}.`,
    ),
    !isBatch && trade.replacedOrder && `The order that it was to replace is now ${trade.replacedOrder.status}.`,
    ...related.map((later) => !isSettled(later) && `A later request to ${asked(later)} is still ${later.outcome}.`),
    ...related.map((later) => later.outcome === 'rejected' && `A later request to ${asked(later)} was rejected.`),
    trade.outcome !== 'applied' && trade.message && `Detail: ${trade.message}`,
  ];
  return {
    sentence: isBatch ? ofBatch(trade) : ofOperation(trade),
    tone: !related.every(isSettled) ? 'open' : !isBatch && isUnfilled(trade) ? 'plain' : TONES[trade.outcome],
    notes: [...new Set(notes.filter((note) => typeof note === 'string'))],
  };
}

/** As in "buy 0.5 EURUSD". */
export function asked({ kind, order, positionId, close }: Operation): string {
  if (kind === 'close') return `close ${close?.quantity ?? 'all'} of position ${positionId}`;
  if (!order) return `${kind} an order`;
  const terms = `${order.side} ${order.quantity ?? `${order.notional} worth of`} ${order.symbol}`;
  return kind === 'place' ? terms : `${kind} the order to ${terms}`;
}

/** To a trader, a bare "Yes" would mean a position. */
const isUnfilled = ({ kind, outcome, order }: Operation): boolean =>
  kind === 'place' && outcome === 'applied' && order?.status !== 'filled' && !Number(order?.filledQuantity);

function ofOperation(operation: Operation): string {
  const order = operation.kind === 'place' ? operation.order : undefined;
  const subject = `the ${order ? 'order' : 'request'} to ${asked(operation)}`;
  switch (operation.outcome) {
    case 'unknown':
      return `Not known yet: ${subject} may have gone through.`;
    case 'pending':
      return `Not yet: ${subject} is waiting to be sent.`;
    case 'rejected':
      return `No: ${subject} did not go through.`;
    case 'no_change':
      return `Nothing needed doing: ${subject} changed nothing.`;
    case 'partial':
      return `In part: ${subject} ${order ? fateOf(order) : 'was carried out only in part'}.`;
    case 'applied':
      return `Yes${isUnfilled(operation) ? ', but no fill is reported' : ''}: ${subject} ${order ? fateOf(order) : 'went through'}.`;
  }
}

function fateOf({ status, filledQuantity, averagePrice }: Order): string {
  const price = averagePrice ? ` at ${averagePrice}` : '';
  if (status === 'filled') return `went through, and filled${price}`;
  const fills = Number(filledQuantity) > 0 ? `, with ${filledQuantity} filled${price}` : '';
  const hasEnded = ['canceled', 'expired', 'replaced', 'rejected'].includes(status);
  return `reached the venue${hasEnded ? ` and is now ${status}` : ''}${fills}`;
}

function ofBatch({ outcome, legs }: Batch): string {
  const done = legs.filter((leg) => leg.is_effective).length;
  const tally = `${done} of this batch's ${legs.length} ${legs.length === 1 ? 'leg' : 'legs'} went through`;
  const open = `${tally} so far, with ${legs.filter((leg) => !isSettled(leg)).length} still to settle`;
  switch (outcome) {
    case 'unknown':
    case 'pending':
      return `Not known yet: ${open}.`;
    case 'rejected':
      return 'No: nothing in this batch went through.';
    case 'no_change':
      return 'Nothing needed doing: this batch changed nothing.';
    case 'partial':
      return `In part: ${tally}, but not all that was asked for.`;
    case 'applied':
      return `Yes: ${tally}.`;
  }
}
