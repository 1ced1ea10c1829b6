import Big from 'big.js';
import type { Context } from '../../../domain/context.ts';
import type { Id } from '../../../domain/id.ts';
import type { Side } from '../../../domain/terms.ts';
import type { Decimal } from '../../../platform/decimal.ts';
import { encodeTime } from '../../../platform/ids.ts';
import { layout, TTL_ATTRIBUTE } from '../../../platform/layout.ts';
import { type Paging, rangeOf } from '../../../platform/paging.ts';
import { collect, type Key, type Write } from '../../../platform/table.ts';
import { RESERVATION_RETENTION_MS, SECOND_MS } from '../../../platform/timing.ts';

/**
 * What an order under a cumulative limit writes in its own transaction. Neither kind of item says how much of a limit is
 * in use, which is always worked out from the operations. So neither is ever given back, and neither can leak.
 */

/** It tells later orders which operation to count. The rest stands in for a batch leg that is yet to be created. Stored format. */
export interface Reservation {
  id: Id;
  symbol: string;
  side: Side;
  quantity: Decimal;
}

export function reservationWrite({ clock }: Context, holderId: string, reservations: Reservation[]): Write {
  const nowMs = clock.nowMs();
  return {
    action: 'put',
    key: layout.reservation(holderId, `${encodeTime(nowMs)}${reservations[0]?.id}`),
    item: { reservations, [TTL_ATTRIBUTE]: Math.ceil((nowMs + RESERVATION_RETENTION_MS) / SECOND_MS) },
  };
}

export async function readReservations(
  { table }: Context,
  holderId: string,
  period: Pick<Paging, 'fromMs' | 'toMs'>,
): Promise<Reservation[]> {
  const range = rangeOf((serial) => layout.reservation(holderId, serial), period);
  const items = await collect(table.query<{ reservations: Reservation[] }>(range));
  return items.flatMap(({ reservations }) => reservations);
}

/**
 * A running total of all that has ever been reserved, which only grows. An order reads it before it counts the use, and
 * commits on condition that it has grown by no more than the room that the order would leave. So concurrent orders need
 * not take turns: one starts again only if the others may have used up the limit.
 */
export interface Tally {
  key: Key;
  total: bigint;
}

/** A tally counts billionths, so that it stays a whole number. */
const inUnits = (amount: Decimal, rounding: Big.RoundingMode): bigint =>
  BigInt(new Big(amount).times(1e9).toFixed(0, rounding));

export async function readTally({ table }: Context, holderId: string, name: string): Promise<Tally> {
  const key = layout.tally(holderId, name);
  const item = await table.get<{ total: number | bigint }>(key);
  return { key, total: BigInt(item?.total ?? 0) };
}

/** With no `room`, the order goes whatever else has been reserved. */
export const tallyWrite = ({ key, total }: Tally, amount: Decimal, room: Decimal | undefined): Write => ({
  action: 'add',
  key,
  amount: inUnits(amount, Big.roundUp),
  ifAtMost: room === undefined ? undefined : total + inUnits(room, Big.roundDown),
});
