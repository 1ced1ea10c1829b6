import { venueOf } from '../../accounts/connection.ts';
import type { Batch } from '../../domain/batch.ts';
import { type Conclusion, canceledBeforeSend } from '../../domain/conclusion.ts';
import { acceptedAtMs, type Id } from '../../domain/id.ts';
import type { Owner } from '../../domain/instruction.ts';
import { isOrder, type Operation, precedes, venueSymbolOf } from '../../domain/operation.ts';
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
  { id, kind }: Batch,
  keys: string[] | undefined,
  owner?: Owner,
): Write[] =>
  (keys?.slice(0, MAX_STOPS) ?? [undefined]).map((key) => ({
    action: 'put',
    key: stopKey(accountId, kind, key, owner),
    item: { id },
  }));

export async function stoppedByExit({ context, account }: Job, order: Operation): Promise<Conclusion | undefined> {
  if (!isOrder(order)) return undefined;
  const venue = venueOf(context, account);
  const keys = [...new Set([undefined, order.instruction.owner])].flatMap((owner) => [
    stopKey(account.id, 'liquidate', undefined, owner),
    ...(['cancel_all', 'liquidate'] as const).map((kind) =>
      stopKey(account.id, kind, scopeKey(venue, kind, venueSymbolOf(order)), owner),
    ),
  ]);
  const stops = await Promise.all(keys.map((key) => context.table.get<{ id: Id }>(key)));
  const stop = stops.find((one) => one && precedes(order, acceptedAtMs(one.id)));
  return stop && canceledBeforeSend(stop.id);
}
