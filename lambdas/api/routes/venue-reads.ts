import { type Account, unlessDeleted } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { idOfRef, publicId } from '../../domain/id.ts';
import { isOrder } from '../../domain/operation.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import { type AccountExecution, mapReading, type Reading, type Venue } from '../../domain/venue.ts';
import { readOperation } from '../../orders/store/operation-store.ts';
import { notFound, refuse } from '../../platform/refusal.ts';
import { DAY_MS } from '../../platform/timing.ts';
import { PAGE, pageById, SHORT_PAGE } from '../paging.ts';
import { json } from '../reply.ts';
import { type Definition, openapi, type Route, readNamedAccount, route, type View } from '../route.ts';
import { cursor, object, optional, text } from '../schema.ts';

/** These ask the venue, so they show trades made outside Orderonce too. */

interface Asking {
  context: Context;
  account: Account;
  venue: Omit<Venue, 'send'>;
  untilMs: number;
}

const venueRoute = <Query>(
  key: string,
  definition: Definition<unknown, Query> & { ask(query: Query, asking: Asking): Promise<Reading<object>> },
): Route =>
  route(key, {
    ...definition,
    load: async (request) => ({ query: request.query(), account: unlessDeleted(await readNamedAccount(request)) }),
    async handle({ context }, { query, account }) {
      if (!account) return notFound('account');
      const venue = venueOf(context, account);
      const reading = await definition.ask(query, { context, account, venue, untilMs: stopAtMs(context) });
      return reading.kind === 'read' ? json(200, reading.value) : refuse('venue_unreachable', reading.message);
    },
  });

const symbol = optional(text(64));

/** Any name for a coin finds its position, and every fill that went into it. */
function hasSymbol(venue: Asking['venue'], wanted: string | undefined): (item: { symbol?: string }) => boolean {
  const held = (name: string): string => venue.positionSymbol?.(name) ?? name;
  return (item) => !wanted || isSameSymbol(held(wanted), held(item.symbol ?? ''));
}

/** The cursor holds the first page's times, so that "the last day" does not move between pages. */
const EXECUTIONS_CURSOR = /^(\d{1,14})\.(\d{1,14})\.([\w:-]{1,200})$/;

async function withOurIds(
  { context, account }: Asking,
  { ref, ...execution }: AccountExecution,
): Promise<View<'AccountExecution'>> {
  const id = idOfRef(account.id, ref);
  const operation = id === undefined ? undefined : await readOperation(context, id);
  return {
    ...execution,
    operationId: operation ? publicId('op', operation.id) : null,
    orderId: isOrder(operation) ? publicId('ord', operation.id) : null,
  };
}

const balanceView = ({
  currency = null,
  balance = null,
  equity = null,
  available = null,
}: Partial<View<'Balance'>>): View<'Balance'> => ({ currency, balance, equity, available });

export const VENUE_READ_ROUTES = [
  venueRoute('GET /v1/accounts/{accountId}/positions', {
    access: 'read',
    query: object({ symbol, ...SHORT_PAGE }),
    docs: openapi({
      operationId: 'listPositions',
      summary: "List an account's positions",
      responses: { 200: ['Page<Position>', 'From the venue.'] },
    }),
    ask: async (query, { venue, untilMs }) =>
      mapReading(await venue.positions(untilMs), (all) =>
        pageById<View<'Position'>>(all.filter(hasSymbol(venue, query.symbol)), query),
      ),
  }),

  venueRoute('GET /v1/accounts/{accountId}/executions', {
    access: 'read',
    query: object({ symbol, ...PAGE, cursor: cursor(EXECUTIONS_CURSOR) }),
    docs: openapi({
      operationId: 'listExecutions',
      summary: "List an account's fills",
      responses: {
        200: ['Page<AccountExecution>', 'From the venue, oldest first. By default, those of the last day.'],
      },
    }),
    async ask(query, asking) {
      const [, from = query.from, to = query.to, after] = EXECUTIONS_CURSOR.exec(query.cursor ?? '') ?? [];
      const nowMs = asking.context.clock.nowMs();
      const fromMs = Math.max(0, Number(from ?? Number(to ?? nowMs) - DAY_MS));
      const toMs = Math.max(0, Number(to ?? nowMs + DAY_MS));
      const page = await asking.venue.executions({ fromMs, toMs, limit: query.limit, after }, asking.untilMs);
      if (page.kind === 'failed') return page;
      const items = await Promise.all(
        page.value.items
          .filter(hasSymbol(asking.venue, query.symbol))
          .map((execution) => withOurIds(asking, execution)),
      );
      const nextCursor = page.value.next ? `${fromMs}.${toMs}.${page.value.next}` : null;
      return { kind: 'read', value: { items, nextCursor } };
    },
  }),

  venueRoute('GET /v1/accounts/{accountId}/balance', {
    access: 'read',
    docs: openapi({
      operationId: 'getBalance',
      summary: "Read an account's balance",
      responses: { 200: ['Balance', 'From the venue.'] },
    }),
    ask: async (_query, { venue, untilMs }) => mapReading(await venue.balance(untilMs), balanceView),
  }),
];
