import { unlessDeleted } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Balance } from '../../domain/venue.ts';
import { hasSymbol } from '../../orders/books/list-fills.ts';
import { type Job, lookUntilMs } from '../../orders/send/job.ts';
import { readOrRecall } from '../../orders/send/snapshots.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound, type Refusal } from '../../platform/refusal.ts';
import { pageById, SHORT_PAGE } from '../paging.ts';
import { json, type Reply } from '../reply.ts';
import { type Definition, openapi, type Route, readNamedAccount, route, type View } from '../route.ts';
import { object, optional, text } from '../schema.ts';

/** These ask the venue, so they show trades made outside Orderonce too. */

export const venueRoute = <Query>(
  key: string,
  definition: Definition<unknown, Query> & { ask(query: Query, job: Job): Promise<Reply | Refusal> },
): Route =>
  route(key, {
    ...definition,
    load: async (request) => ({ query: request.query(), account: unlessDeleted(await readNamedAccount(request)) }),
    handle: async ({ context }, { query, account }) =>
      account ? definition.ask(query, { context, account }) : notFound('account'),
  });

export const symbol = optional(text(64));

export const balanceView = (
  { currency, balance, equity, available }: Balance,
  checkedAtMs: number,
): View<'Balance'> => ({
  currency: currency ?? null,
  balance: balance ?? null,
  equity: equity ?? null,
  available: available ?? null,
  checkedAt: isoTime(checkedAtMs),
});

export const VENUE_READ_ROUTES = [
  venueRoute('GET /v1/accounts/{accountId}/positions', {
    access: 'read',
    query: object({ symbol, ...SHORT_PAGE }),
    docs: openapi({
      operationId: 'listPositions',
      summary: "List an account's positions",
      responses: { 200: ['Positions', 'From the venue, or its last answer if the rate limit has no room.'] },
    }),
    async ask(query, known) {
      const read = await readOrRecall(known, 'positions', (job) =>
        venueOf(job.context, job.account).positions(lookUntilMs(job)),
      );
      if ('code' in read) return read;
      const page = pageById<View<'Position'>>(read.value.filter(hasSymbol(known, query.symbol)), query);
      return json(200, { ...page, checkedAt: isoTime(read.checkedAtMs) });
    },
  }),

  venueRoute('GET /v1/accounts/{accountId}/balance', {
    access: 'read',
    docs: openapi({
      operationId: 'getBalance',
      summary: "Read an account's balance",
      responses: { 200: ['Balance', 'From the venue, or its last answer if the rate limit has no room.'] },
    }),
    async ask(_query, known) {
      const read = await readOrRecall(known, 'balance', (job) =>
        venueOf(job.context, job.account).balance(lookUntilMs(job)),
      );
      return 'code' in read ? read : json(200, balanceView(read.value, read.checkedAtMs));
    },
  }),
];
