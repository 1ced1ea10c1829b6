import { readQuery } from '../http/body.ts';
import { json } from '../http/reply.ts';
import { instant, integer, object, optional, validate } from '../http/schema.ts';
import { strike } from './faults.ts';
import { expire } from './matching.ts';
import { isResting, type PaperOrder } from './model.ts';
import { type PaperHandler, type PaperRequest, paperError } from './paper-request.ts';
import { wireDeals, wireOrder, wirePositions } from './wire.ts';

const HistoryRange = object({
  startTime: instant,
  endTime: instant,
  offset: optional(integer(0, Number.MAX_SAFE_INTEGER)),
  limit: optional(integer(1, 1_000)),
});

/** Orders expire when they are next looked at, so the venue needs no timer. */
const lookup =
  (
    list: (request: PaperRequest, resting: PaperOrder[], shown: (order: PaperOrder) => boolean) => Promise<object[]>,
  ): PaperHandler =>
  async (request) => {
    const { book, clock } = request;
    if ((await strike(book, 'lookup')).fail_lookups)
      return paperError(503, 'The paper venue was told to fail lookups.');
    const nowMs = clock.nowMs();
    const resting = (await book.updateResting((order) => expire(order, nowMs))).filter(isResting);
    return json(200, await list(request, resting, (order) => nowMs >= order.visibleAtMs));
  };

const history = (rowsOf: (change: PaperOrder) => object[]): PaperHandler =>
  lookup(async ({ event, book }, _resting, shown) => {
    const { startTime, endTime } = event.pathParameters ?? {};
    const { offset = 0, limit = 1_000, ...range } = validate(HistoryRange, { ...readQuery(event), startTime, endTime });
    const rows: object[] = [];
    for await (const change of book.changes(range.startTime, range.endTime)) {
      if (shown(change) && rows.push(...rowsOf(change)) >= offset + limit) break;
    }
    return rows.slice(offset, offset + limit);
  });

export const openOrders = lookup(async (_request, resting, shown) => resting.filter(shown).map(wireOrder));

export const positions = lookup(async ({ book }, _resting, shown) =>
  (await book.orders()).filter(shown).flatMap(wirePositions),
);

export const historyOrders = history((change) => (isResting(change) ? [] : [wireOrder(change)]));

/** A change is a fill, and has a deal, unless it is the expiry of what was left. */
export const historyDeals = history((change) => (change.state === 'EXPIRED' ? [] : wireDeals(change).slice(-1)));

export const accountInformation: PaperHandler = async ({ event }) =>
  json(200, {
    platform: 'mt5',
    broker: 'Orderonce paper venue',
    name: event.pathParameters?.accountId,
    type: 'ACCOUNT_TRADE_MODE_DEMO',
    marginMode: 'ACCOUNT_MARGIN_MODE_RETAIL_HEDGING',
    tradeAllowed: true,
  });
