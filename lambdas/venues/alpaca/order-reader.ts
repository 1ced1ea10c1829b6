import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import type { Reading } from '../../domain/venue.ts';
import { isoTime } from '../../platform/clock.ts';
import { SECOND_MS } from '../../platform/timing.ts';
import { type Ask, isNotFound, readingOf } from './client.ts';
import { listOrders, orderPage } from './lists.ts';
import { type AlpacaOrder, legsOf } from './reports.ts';

/** What one pass may spend of Alpaca's 200 requests a minute on single orders. The next pass does the rest. */
const MAX_SINGLE_READS = 40;
/** A line of amendments that is longer than this is read a page at a time. */
const FEW_STEPS = 2;

/** Ends a walk over many orders from any depth. `attempt` turns it back into a value. */
class Unreadable extends Error {}

export function required<T>(reading: Reading<T>): T {
  if (reading.kind === 'failed') throw new Unreadable(reading.message);
  return reading.value;
}

export async function attempt<T>(read: () => Promise<T>): Promise<Reading<T>> {
  try {
    return { kind: 'read', value: await read() };
  } catch (error) {
    if (error instanceof Unreadable) return { kind: 'failed', message: error.message };
    throw error;
  }
}

export type OrderReader = ReturnType<typeof orderReader>;

/** Reads orders for one pass, none of them twice. Undefined stands for Alpaca's own 404. Use it inside `attempt`. */
export function orderReader(ask: Ask) {
  /** From lists that nest legs, by id and by ref. */
  const listed = new Map<string | undefined, AlpacaOrder>();
  /** Every order met so far, legs included, by id. */
  const met = new Map<string | undefined, AlpacaOrder>();
  let reads = 0;

  function meet(orders: AlpacaOrder[]): void {
    for (const order of [...orders, ...orders.flatMap(legsOf)]) if (order.id) met.set(order.id, order);
  }

  function spend(): void {
    if (reads++ >= MAX_SINGLE_READS) throw new Unreadable('This pass has used its share of the rate limit.');
  }

  async function single(
    request: (orders: trading.OrdersApi) => Promise<trading.Order>,
    ref?: string,
  ): Promise<AlpacaOrder | undefined> {
    spend();
    const answer = await ask(({ orders }) => request(orders));
    if (isNotFound(answer)) return undefined;
    const order = required(readingOf('the order', answer));
    if (!order.id || (ref !== undefined && order.clientOrderId !== ref))
      throw new Unreadable('The venue answered with another order.');
    meet([order]);
    return order;
  }

  const read = (orderId: string) => single((orders) => orders.getOrderByOrderID({ orderId, nested: true }));
  const get = async (id: string) => met.get(id) ?? read(id);

  return {
    read,
    get,
    readByRef: (clientOrderId: string) =>
      single((orders) => orders.getOrderByClientOrderId({ clientOrderId }), clientOrderId),
    listed: (idOrRef: string | undefined) => (idOrRef === undefined ? undefined : listed.get(idOrRef)),

    /** A list that fails costs only the single reads that it would have saved. */
    async list(query: trading.GetAllOrdersRequest): Promise<void> {
      const reading = await listOrders(ask, { ...query, nested: true });
      if (reading.kind === 'failed') return;
      for (const order of reading.value) listed.set(order.id, order).set(order.clientOrderId, order);
      meet(reading.value);
    },

    /** The generation before or after `order`, as the `step`th step of a walk. */
    async neighbour(order: AlpacaOrder, link: 'replaces' | 'replacedBy', step: number) {
      const id = order[link];
      const atMs = order.submittedAt?.getTime();
      if (id && atMs && step > FEW_STEPS && !met.has(id)) {
        spend();
        const from: trading.GetAllOrdersRequest =
          link === 'replacedBy'
            ? { direction: 'asc', after: isoTime(atMs - SECOND_MS) }
            : { direction: 'desc', until: isoTime(atMs + SECOND_MS) };
        meet(required(await orderPage(ask, { status: 'all', symbols: order.symbol, ...from })));
      }
      return id ? get(id) : undefined;
    },
  };
}
