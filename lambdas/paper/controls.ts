import { readBody } from '../api/body.ts';
import { json } from '../api/reply.ts';
import { object, positiveDecimal, text, validate, venueId } from '../api/schema.ts';
import type { Decimal } from '../platform/decimal.ts';
import { armedFaults, changeFaults, FaultBody, MAX_FAULTS } from './faults.ts';
import { positionsOf } from './lookups.ts';
import { closeOut, expire, match, stoppedBy } from './matching.ts';
import { type CloseReason, heldVolume, type PaperOrder } from './model.ts';
import { type PaperHandler, type PaperRequest, paperError, tickets } from './paper-request.ts';
import { wireDeals, wireOrder } from './wire.ts';

export const PriceBody = object({ symbol: text(64), price: positiveDecimal });

export const StopOutBody = object({ positionId: venueId });

export const listFaults: PaperHandler = async ({ book }) => json(200, { faults: await armedFaults(book) });

export const armFault: PaperHandler = async ({ event, book }) => {
  const fault = validate(FaultBody, readBody(event));
  const before = await changeFaults(book, (faults) => (faults.length < MAX_FAULTS ? [...faults, fault] : faults));
  if (before.length >= MAX_FAULTS) return paperError(400, `An account holds at most ${MAX_FAULTS} faults.`);
  return json(201, { faults: [...before, fault] });
};

export const clearFaults: PaperHandler = async ({ book }) => {
  await changeFaults(book, () => []);
  return json(200, { faults: [] });
};

export const movePrice: PaperHandler = async (request) => {
  const { event, book, clock } = request;
  const { symbol, price } = validate(PriceBody, readBody(event));
  await book.setPrice(symbol, price);
  await book.update('RESTING', (order) => (order.symbol === symbol ? [match(order, price, clock.nowMs())] : []));
  await forceClose(request, price, (order) => (order.symbol === symbol ? stoppedBy(order, price) : undefined));
  return json(200, { symbol, price });
};

/** Closes a position as a broker does when margin runs out. */
export const stopOut: PaperHandler = async (request) => {
  const { positionId } = validate(StopOutBody, readBody(request.event));
  const position = await request.book.order(positionId);
  const price = position && heldVolume(position) !== '0' && (await request.book.price(position.symbol));
  if (!price) return paperError(400, 'There is no such open position.');
  await forceClose(request, price, ({ ticket }) => (ticket === positionId ? 'SO' : undefined));
  return json(200, { symbol: position.symbol, price });
};

function forceClose(
  request: PaperRequest,
  price: Decimal,
  reasonFor: (order: PaperOrder) => CloseReason | undefined,
): Promise<void> {
  const ticket = tickets(request);
  return request.book.update('HELD', (order) => {
    const reason = reasonFor(order);
    if (!reason) return [];
    // A broker writes over the end of the comment, where the last part of the clientId is kept.
    const clientId = order.clientId?.replace(/[^_]*$/, `[${reason.toLowerCase()}]`);
    const atMs = request.clock.nowMs();
    return closeOut(order, {
      ticket: ticket(),
      clientId,
      visibleAtMs: 0,
      volume: heldVolume(order),
      price,
      atMs,
      reason,
    });
  });
}

/** The truth, which no fault hides or delays. */
export const ledger: PaperHandler = async ({ book, clock }) => {
  const [requests, stored, held] = await Promise.all([book.arrivals(), book.list('ORDER'), book.list('HELD')]);
  const orders = stored.map((order) => expire(order, clock.nowMs()));
  return json(200, {
    requests,
    orders: orders.map(wireOrder),
    deals: orders.flatMap(wireDeals),
    positions: await positionsOf(book, held),
  });
};
