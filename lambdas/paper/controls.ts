import type * as z from 'zod/mini';
import { json, type Reply } from '../api/reply.ts';
import { readBody } from '../api/request.ts';
import { type Contract, type Docs, openapi } from '../api/route.ts';
import { object, positiveDecimal, text, validate, venueId } from '../api/schema.ts';
import type { Decimal } from '../platform/decimal.ts';
import { armedFaults, changeFaults, FaultBody, MAX_FAULTS } from './faults.ts';
import { positionsOf } from './lookups.ts';
import { closeOut, expire, match, stoppedBy } from './matching.ts';
import { type CloseReason, heldVolume, type PaperOrder } from './model.ts';
import { CONTROL_PATH, type PaperHandler, type PaperRequest, paperError, tickets } from './paper-request.ts';
import type * as responses from './responses.ts';
import { wireDeals, wireOrder } from './wire.ts';

type Name = keyof typeof responses;

export interface Control extends Contract {
  key: string;
  handler: PaperHandler;
}

/** Defines one of an account's controls. `handle` is given the body, validated. */
const control = <Body>(
  method: string,
  name: string,
  {
    body,
    docs,
    handle,
  }: { body?: z.ZodMiniType<Body>; docs: Docs; handle(request: PaperRequest, body: Body): Promise<Reply> },
): Control => ({
  key: `${method} ${CONTROL_PATH}/${name}`,
  body,
  docs,
  handler: (request) => handle(request, (body && validate(body, readBody(request.event))) as Body),
});

export const CONTROLS = [
  control('GET', 'ledger', {
    docs: openapi<Name>({
      operationId: 'getPaperLedger',
      summary: 'Read what really reached the venue',
      responses: { 200: ['Ledger', 'The whole ledger.'] },
    }),
    async handle({ book, clock }) {
      const [requests, stored, held] = await Promise.all([book.arrivals(), book.list('ORDER'), book.list('HELD')]);
      const orders = stored.map((order) => expire(order, clock.nowMs()));
      return json(200, {
        requests,
        orders: orders.map(wireOrder),
        deals: orders.flatMap(wireDeals),
        positions: await positionsOf(book, held),
      });
    },
  }),

  control('POST', 'prices', {
    body: object({ symbol: text(64), price: positiveDecimal }),
    docs: openapi<Name>({
      operationId: 'movePaperPrice',
      summary: 'Move a price',
      description: 'This fills resting orders, and triggers stop-losses and take-profits. It lists a new symbol too.',
      responses: { 200: ['Price', 'The price as it now is.'] },
    }),
    async handle(request, { symbol, price }) {
      const { book, clock } = request;
      await book.setPrice(symbol, price);
      await book.update('RESTING', (order) => (order.symbol === symbol ? [match(order, price, clock.nowMs())] : []));
      await forceClose(request, price, (order) => (order.symbol === symbol ? stoppedBy(order, price) : undefined));
      return json(200, { symbol, price });
    },
  }),

  control('POST', 'stop-out', {
    body: object({ positionId: venueId }),
    docs: openapi<Name>({
      operationId: 'stopOutPaperPosition',
      summary: 'Close a position, as a broker does when margin runs out',
      responses: { 200: ['Price', 'The price at which it was closed.'] },
    }),
    async handle(request, { positionId }) {
      const position = await request.book.order(positionId);
      const price = position && heldVolume(position) !== '0' && (await request.book.price(position.symbol));
      if (!price) return paperError(400, 'There is no such open position.');
      await forceClose(request, price, ({ ticket }) => (ticket === positionId ? 'SO' : undefined));
      return json(200, { symbol: position.symbol, price });
    },
  }),

  control('POST', 'faults', {
    body: FaultBody,
    docs: openapi<Name>({
      operationId: 'armPaperFault',
      summary: 'Set a fault',
      body: [
        'PaperFault',
        'It strikes the next trade, or the next `times`. `fail_lookups` strikes reads, by default until cleared.',
      ],
      responses: { 201: ['Faults', 'Created.'] },
    }),
    async handle({ book }, fault) {
      const before = await changeFaults(book, (faults) => (faults.length < MAX_FAULTS ? [...faults, fault] : faults));
      if (before.length >= MAX_FAULTS) return paperError(400, `An account holds at most ${MAX_FAULTS} faults.`);
      return json(201, { faults: [...before, fault] });
    },
  }),

  control('GET', 'faults', {
    docs: openapi<Name>({
      operationId: 'listPaperFaults',
      summary: 'List faults',
      responses: { 200: ['Faults', 'The faults.'] },
    }),
    handle: async ({ book }) => json(200, { faults: await armedFaults(book) }),
  }),

  control('DELETE', 'faults', {
    docs: openapi<Name>({
      operationId: 'clearPaperFaults',
      summary: 'Clear all faults',
      responses: { 200: ['Faults', 'An empty list.'] },
    }),
    async handle({ book }) {
      await changeFaults(book, () => []);
      return json(200, { faults: [] });
    },
  }),
];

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
