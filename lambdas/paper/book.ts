import type { Decimal } from '../core/decimal.ts';
import { collect, type Key, type Table, type Write, withPrefix } from '../store/table.ts';
import { isResting, OPENING_PRICES, type PaperOrder } from './model.ts';

/** A trade request as it arrived, whatever became of it. */
export interface Arrival {
  time: string;
  clientId?: string;
  actionType: string;
  orderId?: string;
  faults: string[];
}

/** Epoch milliseconds, at a width that sorts. */
const stamp = (ms: number): string => String(Math.max(0, Math.floor(ms))).padStart(15, '0');

/** One paper account's items, in the paper venue's own table. */
export class Book {
  readonly table: Table;
  readonly #pk: string;

  constructor(table: Table, accountId: string) {
    this.table = table;
    this.#pk = `P#${accountId}`;
  }

  key(sk: string): Key {
    return { pk: this.#pk, sk };
  }

  async price(symbol: string): Promise<Decimal | undefined> {
    return (await this.table.get<{ price: Decimal }>(this.key(`PRICE#${symbol}`)))?.price ?? OPENING_PRICES.get(symbol);
  }

  async setPrice(symbol: string, price: Decimal): Promise<void> {
    await this.table.write({ action: 'put', key: this.key(`PRICE#${symbol}`), item: { price } });
  }

  orders(): Promise<PaperOrder[]> {
    return this.#all('ORDER#');
  }

  restingOrders(): Promise<PaperOrder[]> {
    return this.#all('RESTING#');
  }

  arrivals(): Promise<Arrival[]> {
    return this.#all('ARRIVAL#');
  }

  /** The order as it stood at each fill or ending from `fromMs` up to, not including, `toMs`. Oldest first. */
  changes(fromMs: number, toMs: number): AsyncIterable<PaperOrder> {
    return this.table.query({ pk: this.#pk, from: `CHANGE#${stamp(fromMs)}`, to: `CHANGE#${stamp(toMs)}` });
  }

  arrivalWrite(arrival: Arrival, uniqueId: string): Write {
    return { action: 'put', key: this.key(`ARRIVAL#${arrival.time}#${uniqueId}`), item: arrival };
  }

  /** The order, first and conditional, and then the copies that keep each list a plain range read. */
  orderWrites(before: PaperOrder | undefined, after: PaperOrder): Write[] {
    const item = { ...after, version: (before?.version ?? 0) + 1 };
    const resting = this.key(`RESTING#${item.ticket}`);
    const writes: Write[] = [
      {
        action: 'put',
        key: this.key(`ORDER#${item.ticket}`),
        item,
        if: before ? { version: before.version } : 'absent',
      },
    ];
    if (isResting(item)) writes.push({ action: 'put', key: resting, item });
    else if (before) writes.push({ action: 'delete', key: resting });

    const changedAtMs = item.doneAtMs ?? item.fills.slice(before?.fills.length).at(-1)?.atMs;
    if (changedAtMs !== undefined) {
      writes.push({
        action: 'put',
        key: this.key(`CHANGE#${stamp(changedAtMs)}#${item.ticket}#${item.version}`),
        item,
      });
    }
    return writes;
  }

  /** Stores what `change` makes of each resting order. An order that another request changed first is left to it. */
  async updateResting(change: (order: PaperOrder) => PaperOrder): Promise<PaperOrder[]> {
    const orders: PaperOrder[] = [];
    for (const before of await this.restingOrders()) {
      const after = change(before);
      const stored = after !== before && (await this.table.write(...this.orderWrites(before, after))).written;
      orders.push(stored ? after : before);
    }
    return orders;
  }

  #all<T>(prefix: string): Promise<T[]> {
    return collect(this.table.query<T>(withPrefix(this.key(prefix))));
  }
}
