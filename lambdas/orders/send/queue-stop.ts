import { venueOf } from '../../accounts/connection.ts';
import type { Batch } from '../../domain/batch.ts';
import { type Conclusion, canceledBeforeSend } from '../../domain/conclusion.ts';
import { acceptedAtMs, type Id } from '../../domain/id.ts';
import type { Owner } from '../../domain/instruction.ts';
import { isOrder, type Operation, type Order, precedes, venueSymbolOf } from '../../domain/operation.ts';
import { symbolKey } from '../../domain/terms.ts';
import type { Venue } from '../../domain/venue.ts';
import { layout } from '../../platform/layout.ts';
import type { Key, Write } from '../../platform/table.ts';
import type { Job } from './job.ts';

/**
 * A cancel-all or a liquidation stops every order that is still queued, in its own commit. Its cancels would reach
 * them only one by one, and not at all where a batch has yet to create its legs.
 */

/** They share one transaction. In any further symbol, the cancels alone stop the queue. */
const MAX_STOPS = 50;

/** The latest cancel-all or liquidation of one scope. Stored format. */
export interface QueueStop {
  id: Id;
  /** When the alert that asked for it fired, if one did. */
  firedAtMs?: number;
}

type Symbols = Pick<Venue, 'positionSymbol'>;

/** A cancel-all is about a symbol. A liquidation is about a position, which orders in several symbols may build. */
export const scopeKey = (venue: Symbols, kind: Batch['kind'], symbol: string): string =>
  symbolKey(kind === 'cancel_all' ? symbol : (venue.positionSymbol?.(symbol) ?? symbol));

function stopKey(accountId: string, kind: Batch['kind'], key: string | undefined, owner: Owner | undefined): Key {
  const stop = owner ? `stop ${owner.keyId}` : 'stop';
  return layout.lastChange(accountId, key === undefined ? stop : `${stop} ${kind} ${key}`);
}

/** `keys` come from `scopeKey`. Without them, it stops the whole account's queue, or all of it that is `owner`'s. */
export const queueStopWrites = (
  accountId: string,
  { id, kind, firedAtMs }: Batch,
  keys: string[] | undefined,
  owner?: Owner,
): Write[] =>
  (keys?.slice(0, MAX_STOPS) ?? [undefined]).map((key) => ({
    action: 'put',
    key: stopKey(accountId, kind, key, owner),
    item: { id, firedAtMs } satisfies QueueStop,
  }));

/** Those whose scope has this order's symbol, whether they came before the order or after it. */
export async function stopsOver({ context, account }: Job, order: Order): Promise<QueueStop[]> {
  const venue = venueOf(context, account);
  const keys = [...new Set([undefined, order.instruction.owner])].flatMap((owner) => [
    stopKey(account.id, 'liquidate', undefined, owner),
    ...(['cancel_all', 'liquidate'] as const).map((kind) =>
      stopKey(account.id, kind, scopeKey(venue, kind, venueSymbolOf(order)), owner),
    ),
  ]);
  const stops = await Promise.all(keys.map((key) => context.table.get<QueueStop>(key)));
  return stops.filter((stop) => stop !== undefined);
}

export async function stoppedByExit(job: Job, order: Operation): Promise<Conclusion | undefined> {
  if (!isOrder(order)) return undefined;
  const stop = (await stopsOver(job, order)).find(({ id }) => precedes(order, acceptedAtMs(id)));
  return stop && canceledBeforeSend(stop.id);
}
