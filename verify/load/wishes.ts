import type { OrderView } from '../audit/evidence.ts';
import type { Chance } from '../chance.ts';

/** What a bot can want. Each wish has quantities or prices of its own, so that the venue's ledger shows whose it is. */

export interface Wish {
  method?: string;
  path: string;
  body: Record<string, unknown>;
  /** The member of the body that can stand in for the header key. */
  keyField?: string;
  /** Its route takes no `sendBy`. */
  undated?: boolean;
}

export interface Desk {
  chance: Chance;
  accountId: string;
  /** The account's latest orders, as last heard of. */
  orders: OrderView[];
  /** Gives a number near `base` that no other wish has. */
  mark(base: number, step: number): string;
}

/** Below the market, and so resting until the price dips. */
export const LIMIT_PRICE = 1;
export const STOP_LOSS = 0.5;
const TICK = 1e-6;

function market({ chance, mark }: Desk): Wish['body'] {
  return { symbol: 'EURUSD', side: 'buy', quantity: mark(1_000, 1), stopLoss: chance.odds(0.1) ? '0.4' : undefined };
}

const limit = ({ mark }: Desk): Wish['body'] => ({
  symbol: 'EURUSD',
  side: 'buy',
  quantity: '500',
  type: 'limit',
  limitPrice: mark(LIMIT_PRICE, TICK),
});

const anyOrder = (desk: Desk): Wish['body'] => (desk.chance.odds(0.5) ? market(desk) : limit(desk));

const onOrder =
  (where: (order: OrderView) => boolean, wish: (order: OrderView, desk: Desk) => Wish) =>
  (desk: Desk): Wish | undefined => {
    const order = desk.chance.pick(desk.orders.filter(where));
    return order && wish(order, desk);
  };

const isLimit = ({ type }: OrderView): boolean => type === 'limit';
const isFilled = ({ status, positionId }: OrderView): boolean => status === 'filled' && positionId !== null;

const place = (desk: Desk): Wish => ({
  path: `/v1/accounts/${desk.accountId}/orders`,
  body: anyOrder(desk),
  keyField: 'clientOrderId',
});

const WISHES: [weight: number, wish: (desk: Desk) => Wish | undefined][] = [
  [20, place],
  [
    3,
    ({ accountId, mark }) => ({
      path: `/mt5/${accountId}/trade`,
      body: { actionType: 'ORDER_TYPE_SELL', symbol: 'EURUSD', volume: mark(1_000, 1) },
      keyField: 'clientId',
      undated: true,
    }),
  ],
  [
    2,
    (desk) => {
      const leg = (): object => ({ accountId: desk.accountId, stage: desk.chance.between(0, 1), ...anyOrder(desk) });
      return { path: '/v1/batches', body: { orders: Array.from({ length: desk.chance.between(2, 5) }, leg) } };
    },
  ],
  [4, onOrder(isLimit, ({ id }) => ({ path: `/v1/orders/${id}/cancel`, body: {} }))],
  [
    4,
    onOrder(isLimit, ({ id }, { mark }) => ({
      method: 'PATCH',
      path: `/v1/orders/${id}`,
      body: { limitPrice: mark(LIMIT_PRICE, TICK) },
    })),
  ],
  [
    2,
    onOrder(isFilled, ({ id }, { mark }) => ({
      method: 'PATCH',
      path: `/v1/orders/${id}`,
      body: { stopLoss: mark(STOP_LOSS, TICK) },
    })),
  ],
  [
    4,
    onOrder(isLimit, ({ id }, { mark }) => ({
      path: `/v1/orders/${id}/replace`,
      body: { limitPrice: mark(LIMIT_PRICE, TICK) },
    })),
  ],
  [
    4,
    onOrder(isFilled, ({ positionId }, { accountId, chance, mark }) => ({
      path: `/v1/accounts/${accountId}/positions/${positionId}/close`,
      body: { quantity: chance.odds(0.5) ? mark(2, TICK) : undefined },
    })),
  ],
  [
    1,
    ({ accountId, chance }) => ({
      path: `/v1/accounts/${accountId}/${chance.pick(['cancel-all', 'liquidate'])}`,
      body: {},
    }),
  ],
];

const BY_WEIGHT = WISHES.flatMap(([weight, wish]) => Array<typeof wish>(weight).fill(wish));

export const newWish = (desk: Desk): Wish => desk.chance.pick(BY_WEIGHT)?.(desk) ?? place(desk);
