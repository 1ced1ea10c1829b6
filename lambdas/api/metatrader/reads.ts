import { unlessDeleted } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { idOfRef } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import { metered } from '../../orders/send/meter.ts';
import { unreadable } from '../../orders/send/snapshots.ts';
import { readOperation } from '../../orders/store/operation-store.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound, refuse } from '../../platform/refusal.ts';
import { isRow, type Row } from '../../venues/fields.ts';
import { refIn } from '../../venues/metatrader/rows.ts';
import { json } from '../reply.ts';
import { openapi, type Request, type Route, route } from '../route.ts';
import { choice, instant, integer, mapped, object, optional, validate, venueId } from '../schema.ts';
import { ACCOUNT_PATH, accountIdIn } from './dialect.ts';

type Read = [name: string, summary: string, schema?: 'VenueRow'];

/** MetaApi's reads, by their path under an account's address. Each answers with a list, unless it says otherwise. */
const READS = {
  '/account-information': ['AccountInformation', "Read the broker's account information", 'VenueRow'],
  '/positions': ['Positions', 'List open positions'],
  '/positions/{positionId}': ['Position', 'Read an open position', 'VenueRow'],
  '/orders': ['Orders', 'List pending orders'],
  '/orders/{ticket}': ['Order', 'Read a pending order', 'VenueRow'],
  '/history-orders/ticket/{ticket}': ['HistoryOrdersByTicket', 'List past orders by ticket'],
  '/history-orders/position/{positionId}': ['HistoryOrdersByPosition', 'List past orders by position'],
  '/history-orders/time/{startTime}/{endTime}': ['HistoryOrdersByTime', 'List past orders by time'],
  '/history-deals/ticket/{ticket}': ['DealsByTicket', 'List deals by ticket'],
  '/history-deals/position/{positionId}': ['DealsByPosition', 'List deals by position'],
  '/history-deals/time/{startTime}/{endTime}': ['DealsByTime', 'List deals by time'],
} satisfies Record<string, Read>;

export type ReadTemplate = keyof typeof READS;

const time = optional(mapped(instant, isoTime));
export const ReadPath = object({
  positionId: optional(venueId),
  ticket: optional(venueId),
  startTime: time,
  endTime: time,
});
export const ReadQuery = object({
  offset: optional(integer(0, Number.MAX_SAFE_INTEGER)),
  limit: optional(integer(1, 1_000)),
  refreshTerminalState: optional(choice(['true', 'false'])),
});

/** Built only from what has been checked, so that a caller cannot steer the account's token to another path. */
function venuePath(template: string, request: Request<unknown, object>): string {
  const { id: _id, ...given } = request.event.pathParameters ?? {};
  const parameters: Record<string, string | undefined> = validate(ReadPath, given);
  const query = Object.entries(request.query()).map(([name, value]) => `${name}=${value}`);
  return (
    template.replace(/\{(\w+)\}/g, (_, name) => parameters[name] ?? '') +
    (query.length > 0 ? `?${query.join('&')}` : '')
  );
}

const OUR_REF = /oo_[0-9a-z]{12}_/;

/** Puts the caller's own `clientId` and `comment` where the venue shows our ref. */
async function relabel(context: Context, accountId: string, rows: Row[]): Promise<Row[]> {
  const operations = await Promise.all(
    rows.map((row) => {
      const id = idOfRef(accountId, refIn(row));
      return id === undefined ? undefined : readOperation(context, id);
    }),
  );
  // A stop-out has the end of the ref overwritten, so it goes by its position's opening row.
  const byPosition = new Map<unknown, Operation>();
  for (const [index, operation] of operations.entries()) {
    if (operation?.instruction.kind === 'place') byPosition.set(rows[index]?.positionId, operation);
  }
  return rows.map((row, index) => {
    if (!OUR_REF.test(refIn(row) ?? '')) return row;
    const operation = operations[index] ?? (row.positionId === undefined ? undefined : byPosition.get(row.positionId));
    const clean = Object.entries(row).filter(([, value]) => typeof value !== 'string' || !OUR_REF.test(value));
    return { ...Object.fromEntries(clean), clientId: operation?.clientOrderId, comment: operation?.comment };
  });
}

const readRoute = ([template, [name, summary, schema]]: [string, Read]): Route =>
  route(`GET ${ACCOUNT_PATH}${template}`, {
    access: 'read',
    query: ReadQuery,
    docs: openapi({
      operationId: `getMetaTrader${name}`,
      summary,
      responses: {
        200: [
          schema ?? 'VenueRow[]',
          "The venue's answer, with your own `clientId` and `comment` in place of Orderonce's ref.",
        ],
      },
    }),
    load: async (request) => ({
      path: venuePath(template, request),
      account: unlessDeleted(await readAccountFor(request.context, request.caller, await accountIdIn(request))),
    }),

    async handle({ context }, { path, account }) {
      if (!account) return notFound('account');
      const job = metered({ context, account }, 'read');
      const reading = await venueOf(job.context, account).readNative?.(path, stopAtMs(context));
      if (!reading)
        return refuse(
          'not_found',
          `This account is at ${account.venue.type}; read it under /v1/accounts/${account.id}.`,
        );
      if (reading.kind === 'failed') return unreadable(job, reading.message);
      const { value } = reading;
      if (Array.isArray(value)) return json(200, await relabel(context, account.id, value.filter(isRow)));
      const [row] = isRow(value) ? await relabel(context, account.id, [value]) : [];
      return row ? json(200, row) : notFound('item at the venue');
    },
  });

export const METATRADER_READS = Object.entries<Read>(READS).map(readRoute);
