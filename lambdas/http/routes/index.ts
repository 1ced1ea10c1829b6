import { METATRADER_READS } from '../metatrader/reads.ts';
import { METATRADER_TRADES } from '../metatrader/trade.ts';
import type { Route } from '../route.ts';
import { createAccountRoute, listAccountsRoute, paperAccessRoute, readAccountRoute } from './accounts.ts';
import { allocationRoute, batchRoute } from './batches.ts';
import { listOperationsRoute, listOrdersRoute } from './lists.ts';
import { amendOrderRoute, cancelOrderRoute, placeOrderRoute, replaceOrderRoute } from './orders.ts';
import { cancelAllRoute, closePositionRoute, liquidateRoute } from './positions.ts';
import { readBatchRoute, readOperationRoute, readOrderRoute } from './reads.ts';
import { balanceRoute, executionsRoute, positionsRoute } from './venue-reads.ts';
import { voidKeyRoute } from './void-key.ts';

export const ROUTES: readonly Route[] = [
  ...[placeOrderRoute, cancelOrderRoute, amendOrderRoute, replaceOrderRoute],
  ...[closePositionRoute, cancelAllRoute, liquidateRoute, batchRoute, allocationRoute],
  ...[readOrderRoute, readOperationRoute, readBatchRoute, listOperationsRoute, listOrdersRoute],
  ...[positionsRoute, executionsRoute, balanceRoute],
  ...[voidKeyRoute, createAccountRoute, listAccountsRoute, readAccountRoute, paperAccessRoute],
  ...METATRADER_TRADES,
  ...METATRADER_READS,
];
