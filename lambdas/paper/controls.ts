import { readBody } from '../http/body.ts';
import { json } from '../http/reply.ts';
import { object, positiveDecimal, text, validate } from '../http/schema.ts';
import { armedFaults, changeFaults, FaultBody, MAX_FAULTS } from './faults.ts';
import { positionsOf } from './lookups.ts';
import { closeOut, expire, match, stoppedBy } from './matching.ts';
import { heldVolume } from './model.ts';
import { type PaperHandler, paperError, tickets } from './paper-request.ts';
import { wireDeals, wireOrder } from './wire.ts';

const PriceBody = object({ symbol: text(64), price: positiveDecimal });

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
  const ticket = tickets(request);
  await book.setPrice(symbol, price);
  await book.update('RESTING', (order) => (order.symbol === symbol ? [match(order, price, clock.nowMs())] : []));
  await book.update('HELD', (order) => {
    const reason = order.symbol === symbol ? stoppedBy(order, price) : undefined;
    if (!reason) return [];
    // A broker writes over the end of the comment, where the last part of the clientId is kept.
    const clientId = order.clientId?.replace(/[^_]*$/, `[${reason.toLowerCase()}]`);
    return closeOut(order, {
      ticket: ticket(),
      clientId,
      visibleAtMs: 0,
      volume: heldVolume(order),
      price,
      atMs: clock.nowMs(),
      reason,
    });
  });
  return json(200, { symbol, price });
};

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
