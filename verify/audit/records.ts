import { type Arrival, type Evidence, groupBy, type Intent, markOf, type VenueOrder, type View } from './evidence.ts';

/** The evidence, indexed. */
export class Records {
  readonly evidence: Evidence;
  readonly #byMark: Map<string, Arrival[]>;
  readonly #byRef: Map<string, Arrival[]>;
  readonly #byTarget: Map<string, Arrival[]>;
  readonly #orders: Map<string, VenueOrder[]>;
  readonly #byKey: Map<string, View[]>;
  readonly #cancels: Map<string, View[]>;

  constructor(evidence: Evidence) {
    const { ledger, operations } = evidence;
    this.evidence = evidence;
    this.#byMark = groupBy(ledger.arrivals, markOf);
    this.#byRef = groupBy(ledger.arrivals, ({ clientId }) => clientId);
    this.#byTarget = groupBy(ledger.arrivals, ({ orderId, positionId }) => orderId ?? positionId);
    this.#orders = new Map([
      ...groupBy(ledger.orders, ({ id }) => id),
      ...groupBy(ledger.orders, (one) => one.clientId),
    ]);
    this.#byKey = groupBy(operations, ({ idempotencyKey }) => idempotencyKey);
    this.#cancels = groupBy(operations, (view) => (view.kind === 'cancel' ? this.orderOf(view)?.id : undefined));
  }

  marked(mark: string | undefined): Arrival[] {
    return this.#byMark.get(mark ?? '') ?? [];
  }

  carrying(ref: string | undefined): Arrival[] {
    return this.#byRef.get(ref ?? '') ?? [];
  }

  actingOn(ticket: string | undefined): Arrival[] {
    return this.#byTarget.get(ticket ?? '') ?? [];
  }

  operationsOf({ key }: Intent): View[] {
    return this.#byKey.get(key) ?? [];
  }

  cancelsOf(ticket: string | undefined): View[] {
    return this.#cancels.get(ticket ?? '') ?? [];
  }

  /** The venue's record of the order that an operation places or acts on. */
  orderOf({ order, venueOrderId }: View): VenueOrder | undefined {
    return this.#orders.get(order?.ref ?? venueOrderId ?? '')?.[0];
  }
}

/** The ref that an operation's own request carries, if it carries one. */
export const refOf = ({ kind, order, close }: View): string | undefined => (kind === 'place' ? order : close)?.ref;

export const filledOf = (order: VenueOrder | undefined): number => (order ? order.volume - order.currentVolume : 0);
