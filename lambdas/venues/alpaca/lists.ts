import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import type { ExecutionPage, Reading } from '../../domain/venue.ts';
import { type Ask, readingOf } from './client.ts';

export const ORDER_PAGE_SIZE = 500;
export const FILL_PAGE_SIZE = 100;
export const MAX_PAGES = 20;

export const orderPage = async (ask: Ask, query: trading.GetAllOrdersRequest): Promise<Reading<trading.Order[]>> =>
  readingOf('orders', await ask(({ orders }) => orders.getAllOrders({ ...query, limit: ORDER_PAGE_SIZE })));

export async function listOrders(
  ask: Ask,
  query: trading.GetAllOrdersRequest,
  maxPages = MAX_PAGES,
): Promise<Reading<trading.Order[]>> {
  const orders: trading.Order[] = [];
  for (let page = 0; page < maxPages; page++) {
    // Alpaca pages by id or by time, but not by both.
    const from = page === 0 ? {} : { afterOrderId: orders.at(-1)?.id, after: undefined };
    const reading = await orderPage(ask, { ...query, ...from, direction: 'asc' });
    if (reading.kind === 'failed') return reading;
    orders.push(...reading.value);
    if (reading.value.length < ORDER_PAGE_SIZE) return { kind: 'read', value: orders };
  }
  return { kind: 'failed', message: `There are more than ${maxPages} pages of orders.` };
}

export async function listFills(
  ask: Ask,
  page: Partial<ExecutionPage> & { orderId?: string },
): Promise<Reading<trading.TradingActivities[]>> {
  const { fromMs, toMs, limit = FILL_PAGE_SIZE, after: pageToken, orderId } = page;
  const times = {
    after: fromMs === undefined ? undefined : new Date(fromMs - 1),
    until: toMs === undefined ? undefined : new Date(toMs),
  };
  const query = { activityType: 'FILL', direction: 'asc', pageSize: limit, pageToken, orderId, ...times } as const;
  return readingOf('fills', await ask((apis) => apis.activities.getAccountActivitiesByActivityType(query))) as Reading<
    trading.TradingActivities[]
  >;
}
