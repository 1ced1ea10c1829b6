import { readBody } from '../http/body.ts';
import { json } from '../http/reply.ts';
import { object, positiveDecimal, text, validate } from '../http/schema.ts';
import { armedFaults, changeFaults, FaultBody, MAX_FAULTS } from './faults.ts';
import { expire, match } from './matching.ts';
import { type PaperHandler, paperError } from './paper-request.ts';
import { wireDeals, wireOrder, wirePositions } from './wire.ts';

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

export const movePrice: PaperHandler = async ({ event, book, clock }) => {
  const { symbol, price } = validate(PriceBody, readBody(event));
  await book.setPrice(symbol, price);
  await book.updateResting((order) => (order.symbol === symbol ? match(order, price, clock.nowMs()) : order));
  return json(200, { symbol, price });
};

/** The truth, which no fault hides or delays. */
export const ledger: PaperHandler = async ({ book, clock }) => {
  const [requests, stored] = await Promise.all([book.arrivals(), book.orders()]);
  const orders = stored.map((order) => expire(order, clock.nowMs()));
  return json(200, {
    requests,
    orders: orders.map(wireOrder),
    deals: orders.flatMap(wireDeals),
    positions: orders.flatMap(wirePositions),
  });
};
