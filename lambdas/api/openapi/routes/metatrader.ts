import * as z from 'zod';
import { ACCOUNT_PATH } from '../../metatrader/dialect.ts';
import { type READ_PATHS, ReadQuery } from '../../metatrader/reads.ts';
import { NEEDS, TradeBody } from '../../metatrader/trade-body.ts';
import { type Description, named, ok, type Schema, type Section } from '../description.ts';
import { TradeResult, VenueRow } from '../schemas/metatrader.ts';

const needs = Object.entries(NEEDS).map(([action, fields]) => `- \`${action}\`: ${fields.join(', ')}`);
const TradeRequest = named('MetaTraderRequest', TradeBody, `What each \`actionType\` needs:\n\n${needs.join('\n')}`);

const trade = (operationId: string, summary: string): Description => ({
  operationId,
  summary,
  keyedBy: 'header_or_client_id',
  body: TradeRequest,
  answers: ok(TradeResult, 'For a rejection and an unknown too: read `outcome`.'),
});

const read = (name: string, summary: string, schema: Schema = z.array(VenueRow)): Description => ({
  operationId: `getMetaTrader${name}`,
  summary,
  query: ReadQuery,
  answers: ok(schema, "The venue's answer, with your own `clientId` and `comment` in place of Orderonce's ref."),
});

const READS: Record<(typeof READ_PATHS)[number], Description> = {
  '/account-information': read('AccountInformation', "Read the broker's account information", VenueRow),
  '/positions': read('Positions', 'List open positions'),
  '/positions/{positionId}': read('Position', 'Read an open position', VenueRow),
  '/orders': read('Orders', 'List pending orders'),
  '/orders/{ticket}': read('Order', 'Read a pending order', VenueRow),
  '/history-orders/ticket/{ticket}': read('HistoryOrdersByTicket', 'List past orders by ticket'),
  '/history-orders/position/{positionId}': read('HistoryOrdersByPosition', 'List past orders by position'),
  '/history-orders/time/{startTime}/{endTime}': read('HistoryOrdersByTime', 'List past orders by time'),
  '/history-deals/ticket/{ticket}': read('DealsByTicket', 'List deals by ticket'),
  '/history-deals/position/{positionId}': read('DealsByPosition', 'List deals by position'),
  '/history-deals/time/{startTime}/{endTime}': read('DealsByTime', 'List deals by time'),
};

export const METATRADER: Section = {
  name: 'MetaTrader-style',
  description: "MetaApi's REST trade and history calls, with the same guarantee as `/v1`.",
  routes: {
    [`POST ${ACCOUNT_PATH}/trade`]: trade('trade', 'Trade'),
    'POST /mt4/{id}/trade': trade('tradeMt4', 'Trade, with `is_effective` in the answer (MT4)'),
    'POST /mt5/{id}/trade': trade('tradeMt5', 'Trade, with `is_effective` in the answer (MT5)'),
    ...Object.fromEntries(Object.entries(READS).map(([path, entry]) => [`GET ${ACCOUNT_PATH}${path}`, entry])),
  },
};
