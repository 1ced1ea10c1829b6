import type { LedgerFill, LedgerOrder } from '../brokers/simulated-broker.ts';
import type { BrokerEvidence } from './evidence.ts';

export const sumOf = (fills: LedgerFill[]): number => fills.reduce((sum, { quantity }) => sum + quantity, 0);

/** The broker's ledger, asked how things stood at any time. */
export class History {
  readonly #positionIds: Record<string, string>;
  readonly #orders = new Map<string, LedgerOrder>();
  readonly #byOrder: Map<string | undefined, LedgerFill[]>;
  readonly #byPosition: Map<string | undefined, LedgerFill[]>;

  constructor({ ledger, positionIds }: BrokerEvidence) {
    this.#positionIds = positionIds;
    for (const order of ledger.orders.toReversed()) {
      for (const name of [...order.aliases, order.id, order.ref ?? order.id]) this.#orders.set(name, order);
    }
    this.#byOrder = Map.groupBy(ledger.fills, ({ orderId }) => orderId);
    this.#byPosition = Map.groupBy(ledger.fills, ({ positionId }) => positionId);
  }

  /** By its ref, or by any id that it or its legs have had. */
  order(name: string | null | undefined): LedgerOrder | undefined {
    return this.#orders.get(name ?? '');
  }

  fills(order: LedgerOrder | undefined, byMs = Infinity): LedgerFill[] {
    return this.#byOrder.get(order?.id ?? '')?.filter(({ atMs }) => atMs <= byMs) ?? [];
  }

  stateAt({ state, endedAtMs = Infinity }: LedgerOrder, atMs: number): LedgerOrder['state'] {
    return endedAtMs <= atMs ? state : 'working';
  }

  firstId(positionId: string): string {
    return this.#positionIds[positionId] ?? positionId;
  }

  positionFills(positionId: string): LedgerFill[] {
    return this.#byPosition.get(this.firstId(positionId)) ?? [];
  }

  /** Each size that a position had from one time to another: above 0 if long, below 0 if short. */
  sizes(positionId: string, fromMs: number, toMs: number): number[] {
    const fills = this.positionFills(positionId).filter(({ atMs }) => atMs <= toMs);
    const atFirst = fills.findLast(({ atMs }) => atMs < fromMs)?.positionAfter ?? 0;
    return [atFirst, ...fills.filter(({ atMs }) => atMs >= fromMs).map(({ positionAfter }) => positionAfter)];
  }

  /** Those sizes, and the ones that the broker showed instead while it kept a fill out of sight. */
  sizesShown(positionId: string, fromMs: number, toMs: number): number[] {
    const fills = this.positionFills(positionId);
    const isShown = (atMs: number) => (fill: LedgerFill) => (fill.hiddenUntilMs ?? fill.atMs) <= atMs;
    const shownAt = (atMs: number): number =>
      fills
        .filter(isShown(atMs))
        .reduce((size, { side, quantity }) => size + (side === 'buy' ? quantity : -quantity), 0);
    const changesMs = fills.some(({ hiddenUntilMs }) => hiddenUntilMs)
      ? [fromMs, ...fills.map(({ atMs, hiddenUntilMs = atMs }) => hiddenUntilMs)]
      : [];
    return [
      ...this.sizes(positionId, fromMs, toMs),
      ...changesMs.filter((atMs) => atMs >= fromMs && atMs <= toMs).map(shownAt),
    ];
  }

  /** Whether the same move of the price that made this fill then took its position to the other side. */
  turnedAtOnce(fill: LedgerFill | undefined): boolean {
    const fills = fill ? this.positionFills(fill.positionId) : [];
    return fills
      .slice(fills.indexOf(fill as LedgerFill))
      .some(({ atMs, positionAfter }) => atMs === fill?.atMs && positionAfter * fill.positionAfter < 0);
  }

  /** Whether a position stayed open, and on one side, from one time to another. `side` says which, if that matters. */
  stood(positionId: string, fromMs: number, toMs: number, side?: LedgerFill['side']): boolean {
    const sides = new Set(this.sizes(positionId, fromMs, toMs).map(Math.sign));
    if (side) sides.add(side === 'buy' ? 1 : -1);
    return sides.size === 1 && !sides.has(0);
  }
}

/** Whether a fill opened a position, added to it or turned it. */
export const opens = ({ side, positionAfter }: LedgerFill): boolean =>
  Math.sign(positionAfter) === (side === 'buy' ? 1 : -1);
