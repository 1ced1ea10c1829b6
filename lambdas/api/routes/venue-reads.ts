import type * as z from 'zod/mini';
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
import { readQuery } from '../body.ts';
import type { AccountExecutionView, BalanceView, PositionView } from '../openapi/schemas/holdings.ts';
import { json } from '../reply.ts';
import { type Route, readNamedAccount, route } from '../route.ts';
import { cursor, instant, object, optional, pageLimit, text, validate } from '../schema.ts';
import { pageById, SHORT_PAGE } from '../short-list.ts';

/** These ask the venue, so they show trades made outside Orderonce too. */

interface Asking {
  context: Context;
  account: Account;
  venue: Omit<Venue, 'send'>;
  untilMs: number;
}

function venueRoute<Query>(
  name: string,
  schema: z.ZodMiniType<Query>,
  ask: (query: Query, asking: Asking) => Promise<Reading<object>>,
): Route {
  return route(`GET /v1/accounts/{accountId}/${name}`, {
    read: async (request) => ({
      query: validate(schema, readQuery(request.event)),
      account: unlessDeleted(await readNamedAccount(request)),
    }),
    async act({ query, account }, { context }) {
      if (!account) return notFound('account');
      const reading = await ask(query, {
        context,
        account,
        venue: venueOf(context, account),
        untilMs: stopAtMs(context),
      });
      return reading.kind === 'read' ? json(200, reading.value) : refuse('venue_unreachable', reading.message);
    },
  });
}

const symbol = optional(text(64));

/** Any name for a coin finds its position, and every fill that went into it. */
function hasSymbol(venue: Asking['venue'], wanted: string | undefined): (item: { symbol?: string }) => boolean {
  const held = (name: string): string => venue.positionSymbol?.(name) ?? name;
  return (item) => !wanted || isSameSymbol(held(wanted), held(item.symbol ?? ''));
}

export const balanceRoute = venueRoute('balance', object({}), async (_query, { venue, untilMs }) =>
  mapReading(
    await venue.balance(untilMs),
    ({ currency = null, balance = null, equity = null, available = null }): BalanceView => ({
      currency,
      balance,
      equity,
      available,
    }),
  ),
);

export const PositionsQuery = object({ symbol, ...SHORT_PAGE });

export const positionsRoute = venueRoute('positions', PositionsQuery, async (query, { venue, untilMs }) =>
  mapReading(await venue.positions(untilMs), (all) =>
    pageById<PositionView>(all.filter(hasSymbol(venue, query.symbol)), query),
  ),
);

/** The cursor holds the first page's times, so that "the last day" does not move between pages. */
const EXECUTIONS_CURSOR = /^(\d{1,14})\.(\d{1,14})\.([\w:-]{1,200})$/;
export const ExecutionsQuery = object({
  symbol,
  from: optional(instant),
  to: optional(instant),
  limit: pageLimit,
  cursor: cursor(EXECUTIONS_CURSOR),
});

export const executionsRoute = venueRoute('executions', ExecutionsQuery, async (query, asking) => {
  const [, from = query.from, to = query.to, after] = EXECUTIONS_CURSOR.exec(query.cursor ?? '') ?? [];
  const nowMs = asking.context.clock.nowMs();
  const fromMs = Math.max(0, Number(from ?? Number(to ?? nowMs) - DAY_MS));
  const toMs = Math.max(0, Number(to ?? nowMs + DAY_MS));
  const page = await asking.venue.executions({ fromMs, toMs, limit: query.limit, after }, asking.untilMs);
  if (page.kind === 'failed') return page;
  const items = await Promise.all(
    page.value.items.filter(hasSymbol(asking.venue, query.symbol)).map((execution) => withOurIds(asking, execution)),
  );
  return {
    kind: 'read',
    value: { items, nextCursor: page.value.next ? `${fromMs}.${toMs}.${page.value.next}` : null },
  };
});

async function withOurIds(
  { context, account }: Asking,
  { ref, ...execution }: AccountExecution,
): Promise<AccountExecutionView> {
  const id = idOfRef(account.id, ref);
  const operation = id === undefined ? undefined : await readOperation(context, id);
  return {
    ...execution,
    operationId: operation ? publicId('op', operation.id) : null,
    orderId: isOrder(operation) ? publicId('ord', operation.id) : null,
  };
}
