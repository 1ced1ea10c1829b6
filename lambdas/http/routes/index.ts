import type { Route } from '../route.ts';
import { createAccountRoute, listAccountsRoute, paperAccessRoute, readAccountRoute } from './accounts.ts';
import { listOperationsRoute } from './list-operations.ts';
import { placeOrderRoute } from './place-order.ts';
import { readOperationRoute, readOrderRoute } from './read-order.ts';
import { voidKeyRoute } from './void-key.ts';

export const ROUTES: readonly Route[] = [
  placeOrderRoute,
  readOrderRoute,
  readOperationRoute,
  listOperationsRoute,
  voidKeyRoute,
  createAccountRoute,
  listAccountsRoute,
  readAccountRoute,
  paperAccessRoute,
];
