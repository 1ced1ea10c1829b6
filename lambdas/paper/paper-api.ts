import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { opensControls } from '../accounts/credentials/paper-token.ts';
import { asRefusal, type Reply } from '../api/reply.ts';
import { presentedKey } from '../api/request.ts';
import type { Clock } from '../platform/clock.ts';
import type { Random } from '../platform/ids.ts';
import type { Keyring } from '../platform/keyring.ts';
import type { Table } from '../platform/table.ts';
import { Book } from './book.ts';
import { CONTROLS } from './controls.ts';
import { LOOKUPS } from './lookups.ts';
import { CONTROL_PATH, PAPER_PATH, type PaperHandler, paperError } from './paper-request.ts';
import { trade } from './trade.ts';

/** The broker's side, which only Orderonce calls. */
const BROKER = `${PAPER_PATH}/users/current/accounts/{accountId}`;

export const PAPER_ROUTES: ReadonlyMap<string, PaperHandler> = new Map([
  [`POST ${BROKER}/trade`, trade],
  ...Object.entries(LOOKUPS).map(([path, handler]): [string, PaperHandler] => [`GET ${BROKER}${path}`, handler]),
  ...CONTROLS.map(({ key, handler }): [string, PaperHandler] => [key, handler]),
]);

export interface PaperServices {
  table: Table;
  clock: Clock;
  random: Random;
  keyring: Keyring;
}

export async function handlePaperRequest(event: APIGatewayProxyEventV2, services: PaperServices): Promise<Reply> {
  const { table, clock, random, keyring } = services;
  const handler = PAPER_ROUTES.get(event.routeKey);
  if (!handler) return paperError(404, 'No such route.');

  // A token holds a keyed hash of its account's id, so accounts need no opening and nobody else can make one.
  const accountId = event.pathParameters?.accountId ?? '';
  const token = presentedKey(event.headers) ?? '';
  const opens = event.routeKey.includes(CONTROL_PATH)
    ? await opensControls(services, accountId, token)
    : keyring.verify('paper-trade', accountId, token);
  if (!opens) return paperError(401, 'The token is not valid for this account and route.');
  try {
    return await handler({ event, book: new Book(table, accountId), clock, random });
  } catch (error) {
    return paperError(400, asRefusal(error).detail);
  }
}
