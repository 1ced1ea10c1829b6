import { venueOf } from '../../accounts/connection.ts';
import type { BatchKind, Unread } from '../../domain/batch.ts';
import { refOf } from '../../domain/id.ts';
import type { Owner } from '../../domain/instruction.ts';
import { firstCloses } from '../../domain/liquidation.ts';
import { isFlattening, isSettled, venueSymbolOf } from '../../domain/operation.ts';
import type { Position } from '../../domain/venue.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { isRowOf, Ownership } from '../risk/ownership.ts';
import type { Job } from '../send/job.ts';
import { type Positions, readPositions } from '../send/liquidation/holdings.ts';
import { closeLeg, distinct, fillsOf, justSent, operationsAround, symbolFilter } from '../send/liquidation/scope.ts';
import { scopeKey } from '../send/queue-stop.ts';
import {
  type CancelTarget,
  type CancelTargets,
  cancelTargets,
  NOT_READ,
  withoutStopLosses,
} from './flatten-targets.ts';
import type { NewLeg } from './new-batch.ts';

export type FlattenKind = Exclude<BatchKind, 'orders'>;

export interface FlattenOptions {
  kind: FlattenKind;
  closeByMs: number;
  /** The caller may not take a stop-loss off. */
  sparesStops: boolean;
  /** Otherwise a liquidation reads the venue in its first review, and a cancel-all takes only Orderonce's own orders. */
  readsVenue: boolean;
  /** It takes only what this key opened. */
  owner?: Owner;
}

export interface FlattenLegs {
  kind: 'found';
  cancels: NewLeg[];
  closes: NewLeg[];
  /** The symbols of the orders and positions that it found. */
  actsOn: string[];
  /** Every symbol in which the venue shows anything. */
  held: string[];
  shortfall?: string;
  unread: Unread;
}

const NO_ORDERS: CancelTargets = { targets: [], ended: [], symbols: [] };
const NO_POSITIONS: Positions = { kind: 'read', value: [] };

/** The legs with which a cancel-all, a liquidation or a close by symbol begins. `symbols` come from `scopeKey`. */
export async function flattenLegs(
  job: Job,
  symbols: string[] | undefined,
  { kind, closeByMs, sparesStops, readsVenue, owner }: FlattenOptions,
): Promise<FlattenLegs | Refusal> {
  const { context, account } = job;
  const [venue, wanted, nowMs] = [venueOf(context, account), symbolFilter(job, kind, symbols), context.clock.nowMs()];
  const ownership = owner && new Ownership(job, owner);
  const around = await operationsAround(job, nowMs);
  const operations = ownership ? await ownership.ownAmong(around) : around;
  const all = kind === 'close_symbol' ? NO_ORDERS : await cancelTargets(job, operations, wanted, readsVenue);
  // At Alpaca a liquidation's close can be an order that waits for the market, with the stop-loss already off.
  const closing = new Set(
    operations.flatMap((one) => (one.instruction.kind === 'close' && isFlattening(one) ? [refOf(one.id)] : [])),
  );
  const mayCancel = ({ order, listed }: CancelTarget): boolean =>
    !owner || order !== undefined || (listed !== undefined && isRowOf(operations, listed));
  const cancelable = {
    ...all,
    shortfall: readsVenue || kind === 'liquidate' ? all.shortfall : undefined,
    targets: all.targets
      .filter(mayCancel)
      .filter(({ listed }) => kind !== 'cancel_all' || !closing.has(listed?.ref ?? '')),
  };
  const orders = sparesStops ? await withoutStopLosses(job, cancelable, readsVenue) : cancelable;
  // Read after the orders, so that one which has filled meanwhile is among the positions.
  const listed: Positions =
    kind === 'cancel_all' ? NO_POSITIONS : readsVenue ? await readPositions(job, { owner }) : NOT_READ;
  if (listed.kind === 'failed' && kind === 'close_symbol')
    return refuse('venue_unreachable', `Nothing was done. ${listed.message}`);

  const held = listed.kind === 'read' ? listed.value : [];
  const positions = held.filter(({ symbol }) => wanted(symbol));
  const recent = kind === 'cancel_all' ? [] : justSent(job, distinct([...operations, ...orders.ended]), nowMs);
  const frozen = distinct([...orders.targets.flatMap(({ order }) => order ?? []), ...recent]).filter(
    (order) => kind !== 'cancel_all' && wanted(venueSymbolOf(order)),
  );

  /** Only an order that the venue lists can hold up a close. One that is unknown or missing may take minutes. */
  const bearsOn = ({ listed: row, order, symbol }: CancelTarget): string | undefined => {
    const isThere = row ?? (orders.shortfall && order?.report?.venueStatus && !order.missing);
    return isThere && kind === 'liquidate' && !venue.closesWithOpenOrders ? scopeKey(venue, kind, symbol) : undefined;
  };
  const holdingShares = ({ symbol, side }: Position): number[] =>
    orders.targets.flatMap((target, index) =>
      bearsOn(target) === scopeKey(venue, kind, symbol) && target.listed?.side !== side ? [index] : [],
    );

  return {
    kind: 'found',
    cancels: orders.targets.map((one) => ({
      accountId: account.id,
      instruction: { kind: 'cancel', target: one.target },
      stage: one.order && !isSettled(one.order) && !one.listed ? undefined : 0,
      symbol: bearsOn(one),
    })),
    closes: (listed.kind === 'read' ? firstCloses({ positions, frozen: fillsOf(frozen), later: [] }) : []).map(
      (close) => {
        const after = close.position ? holdingShares(close.position) : [];
        const leg = closeLeg(after.length > 0 ? { positionId: close.positionId } : close, closeByMs);
        return {
          ...leg,
          accountId: account.id,
          stage: 0,
          covers: close.covers,
          after: after.length > 0 ? after : undefined,
        };
      },
    ),
    actsOn: [
      ...new Set([...[...orders.targets, ...positions].map(({ symbol }) => symbol), ...frozen.map(venueSymbolOf)]),
    ],
    held: [...orders.symbols, ...held.map(({ symbol }) => symbol)],
    // A liquidation reads later what it could not read now.
    shortfall: kind === 'cancel_all' ? orders.shortfall : listed.kind === 'read' ? listed.shortfall : undefined,
    unread: { orders: orders.shortfall !== undefined, positions: listed.kind === 'failed' },
  };
}
