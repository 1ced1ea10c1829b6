import { venueOf } from '../../accounts/connection.ts';
import { listAccountsFor } from '../../accounts/credentials/reach.ts';
import { isDated } from '../../domain/fill.ts';
import { SERIAL } from '../../domain/id.ts';
import { readBooks } from '../../orders/books/fill-store.ts';
import { gapsIn, hasSymbol, listFills, withOrigins } from '../../orders/books/list-fills.ts';
import { reconcileBooks, type SymbolLine } from '../../orders/books/reconciliation.ts';
import { lookUntilMs } from '../../orders/send/job.ts';
import { metered } from '../../orders/send/meter.ts';
import { unreadable } from '../../orders/send/snapshots.ts';
import { fillView } from '../../orders/views/fill.ts';
import { operationView } from '../../orders/views/submission.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound } from '../../platform/refusal.ts';
import { DAY_MS } from '../../platform/timing.ts';
import { PAGE, pageReply, pagingIn } from '../paging.ts';
import { json } from '../reply.ts';
import { openapi, route, type View } from '../route.ts';
import { accountId, cursor, object, optional } from '../schema.ts';
import { balanceView, symbol, venueRoute } from './venue-reads.ts';

/** A cursor into the venue's history holds the first page's times, so that "the last day" does not move between pages. */
const VENUE_CURSOR = /^(\d{1,14})\.(\d{1,14})\.([\w:-]{1,200})$/;
const EITHER_CURSOR = new RegExp(`${VENUE_CURSOR.source}|${SERIAL.source}`);

const dayBefore = (toMs: number): number => Math.max(0, toMs - DAY_MS);

export const BOOKS_ROUTES = [
  route('GET /v1/executions', {
    access: 'read',
    query: object({ accountId: optional(accountId), symbol, ...PAGE }),
    docs: openapi({
      operationId: 'listAllExecutions',
      summary: 'List the fills on all accounts',
      responses: {
        200: ['Executions', "From Orderonce's books, oldest first. By default, those of the last day."],
      },
    }),
    async handle({ context, caller, credential, query: readQuery }) {
      const query = readQuery();
      const reachable = await listAccountsFor(context, caller, credential.grant);
      const accounts = reachable.filter(({ id }) => id === (query.accountId ?? id));
      if (query.accountId && accounts.length === 0) return notFound('account');
      const fromMs = query.from ?? dayBefore(query.to ?? context.clock.nowMs());
      const gaps = await Promise.all(
        (query.cursor ? [] : accounts).map((account) => gapsIn({ context, account }, fromMs)),
      );
      const { items, nextCursor } = await listFills(context, accounts, { ...pagingIn(query), fromMs }, query.symbol);
      return json(200, { items: items.map(fillView), nextCursor, gaps: gaps.flat() } satisfies View<'Executions'>);
    },
  }),

  venueRoute('GET /v1/accounts/{accountId}/executions', {
    access: 'read',
    query: object({ symbol, ...PAGE, cursor: cursor(EITHER_CURSOR) }),
    docs: openapi({
      operationId: 'listExecutions',
      summary: "List an account's fills",
      responses: {
        200: [
          'Page<AccountExecution>',
          "From the venue, or from Orderonce's books if the rate limit has no room. Oldest first. By default, those of the last day.",
        ],
      },
    }),
    async ask(query, known) {
      const { context, account } = known;
      const [, from = query.from, to = query.to, after] = VENUE_CURSOR.exec(query.cursor ?? '') ?? [];
      const nowMs = context.clock.nowMs();
      const [fromMs, toMs] = [
        Math.max(0, Number(from ?? dayBefore(Number(to ?? nowMs)))),
        Math.max(0, Number(to ?? nowMs + DAY_MS)),
      ];
      const fromBooks = async () =>
        pageReply(await listFills(context, [account], { ...pagingIn(query), fromMs, toMs }, query.symbol), fillView);
      if (SERIAL.test(query.cursor ?? '')) return fromBooks();

      const job = metered(known, 'read');
      const page = await venueOf(job.context, account).executions(
        { fromMs, toMs, limit: query.limit, after },
        lookUntilMs(job),
      );
      if (page.kind === 'failed') {
        const refusal = unreadable(job, page.message);
        // A caller who names an earlier time than the books have must not take their part for the whole.
        if (refusal.code !== 'rate_limited' || query.cursor) return refusal;
        const beginMs = (await readBooks(context, account.id))?.fromMs ?? Infinity;
        return beginMs <= Math.max(fromMs, query.from === undefined ? account.createdAtMs : 0) ? fromBooks() : refusal;
      }
      const shown = page.value.items.filter(isDated).filter(({ busted }) => !busted);
      const items = await withOrigins(known, shown.filter(hasSymbol(known, query.symbol)));
      return json(200, { items, nextCursor: page.value.next ? `${fromMs}.${toMs}.${page.value.next}` : null });
    },
  }),

  venueRoute('GET /v1/accounts/{accountId}/reconciliation', {
    access: 'read',
    docs: openapi({
      operationId: 'getReconciliation',
      summary: "Hold an account's recorded fills against its positions",
      responses: { 200: ['Reconciliation', 'From a fresh reading of the venue.'] },
    }),
    async ask(_query, known) {
      const job = metered({ ...known, hurried: true }, 'refresh');
      const reading = await reconcileBooks(job);
      if (reading.kind === 'failed') return unreadable(job, reading.message);
      const { sinceMs, checkedAtMs, lines, balance } = reading.value;
      const lineView = async ({ externalFills, unknowns, ...quantities }: SymbolLine) => ({
        ...quantities,
        externalExecutions: externalFills.map(fillView),
        unknowns: await Promise.all(unknowns.map((unknown) => operationView(known.context, unknown))),
      });
      return json(200, {
        accountId: known.account.id,
        explained: lines.every(({ unexplained }) => unexplained === '0'),
        since: isoTime(sinceMs),
        checkedAt: isoTime(checkedAtMs),
        symbols: await Promise.all(lines.map(lineView)),
        balance: balanceView(balance, checkedAtMs),
      } satisfies View<'Reconciliation'>);
    },
  }),
];
