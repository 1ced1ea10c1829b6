import type { Changes, Intent, Place, Platform, Wish } from '../audit/evidence.ts';
import type { OrderView } from '../audit/views.ts';
import type { Chance } from '../chance.ts';
import { LEAST_QUANTITY, type Level, levelOf, newTerms, pricesOf, symbolsOf } from './market.ts';

/** What a bot can want, and the request that asks for it. */
export interface Errand {
  wish: Wish;
  route?: Intent['route'];
  method?: string;
  path: string;
  body: Record<string, unknown>;
  /** The member of the body that can stand in for the header key. */
  keyField?: string;
}

export interface Desk {
  chance: Chance;
  accountId: string;
  platform: Platform;
  /** The account's latest orders, as last heard of. */
  orders: OrderView[];
  /** Gives a whole number that it has not given before. */
  mark(): number;
}

type Maker = (desk: Desk) => Errand | undefined;

const onOrder =
  (where: (order: OrderView) => boolean, make: (order: OrderView, desk: Desk) => Errand | undefined): Maker =>
  (desk) => {
    const order = desk.chance.pick(desk.orders.filter(where));
    return order && make(order, desk);
  };

const rests = ({ type }: OrderView): boolean => type !== 'market';
const hasPosition = ({ positionId, filledQuantity }: OrderView): boolean => !!positionId && Number(filledQuantity) > 0;
const anySymbol = ({ chance, platform }: Desk): string | undefined => chance.pick([undefined, ...symbolsOf(platform)]);
const anyIfLost = ({ chance }: Desk): string | undefined => chance.pick([undefined, undefined, 'resend', 'reject']);

const levels = (names: Level[], { side }: OrderView, { mark }: Desk): Changes =>
  Object.fromEntries(names.map((name) => [name, levelOf(name, side, mark())]));

function place(desk: Desk): Errand {
  const [terms, ifLost] = [newTerms(desk.chance, desk.platform, desk.mark), anyIfLost(desk)];
  return {
    wish: { kind: 'place', terms, resends: ifLost === 'resend' },
    path: `/v1/accounts/${desk.accountId}/orders`,
    body: { ...terms, ifLost },
    keyField: 'clientOrderId',
  };
}

function batch(desk: Desk): Errand {
  const { chance, platform, mark, accountId } = desk;
  const ifLost = anyIfLost(desk);
  const asked = Array.from({ length: chance.between(2, 5) }, () => ({
    terms: newTerms(chance, platform, mark),
    stage: chance.between(0, 2),
    own: chance.odds(0.3) ? anyIfLost(desk) : undefined,
  }));
  const legs = asked.map(
    ({ own, ...leg }): Place => ({ kind: 'place', ...leg, resends: (own ?? ifLost) === 'resend' }),
  );
  const orders = asked.map(({ terms, stage, own }) => ({ accountId, ...terms, stage, ifLost: own }));
  const stopOnRejection = chance.odds(0.4);
  return {
    wish: { kind: 'batch', legs, stopOnRejection },
    path: '/v1/batches',
    body: { orders, ifLost, stopOnRejection },
  };
}

const cancel = onOrder(rests, ({ id, ref }) => ({
  wish: { kind: 'cancel', target: ref },
  path: `/v1/orders/${id}/cancel`,
  body: {},
}));

function changesTo(order: OrderView, desk: Desk): Changes | undefined {
  const { chance, platform, mark } = desk;
  const legs: Level[] = ['stopLoss', 'takeProfit'];
  // Alpaca adds no leg and takes none off, and changes one order at a time. Only Alpaca amends a quantity.
  if (platform === 'alpaca') {
    if (rests(order) && chance.odds(0.2)) return { quantity: LEAST_QUANTITY + mark() };
    const name = chance.pick([...pricesOf(order.type), ...legs.filter((leg) => order[leg])]);
    return name && levels([name], order, desk);
  }
  if (chance.odds(0.1)) return { stopLoss: 0, ...levels(['takeProfit'], order, desk) };
  const names = [...pricesOf(order.type), ...legs];
  return levels(chance.odds(0.15) ? names : [chance.pick(['stopLoss', ...names])], order, desk);
}

const amend = onOrder(
  () => true,
  (order, desk) => {
    const changes = changesTo(order, desk);
    const path = `/v1/orders/${order.id}`;
    return (
      changes && { wish: { kind: 'amend', target: order.ref, changes }, method: 'PATCH', path, body: { ...changes } }
    );
  },
);

const replace = onOrder(rests, (order, desk) => {
  const changes = levels(pricesOf(order.type), order, desk);
  if (desk.chance.odds(0.3)) changes.quantity = desk.chance.pick([0, LEAST_QUANTITY]) + desk.mark();
  return {
    wish: { kind: 'replace', target: order.ref, changes },
    path: `/v1/orders/${order.id}/replace`,
    body: { ...changes },
  };
});

const partOrAll = ({ chance }: Desk): number | undefined => (chance.odds(0.4) ? chance.between(1, 60) : undefined);

const close = onOrder(hasPosition, ({ positionId }, desk) => {
  const [quantity, ifLost] = [partOrAll(desk), anyIfLost(desk)];
  return {
    wish: { kind: 'close', positionId: positionId ?? '', quantity, resends: ifLost !== 'reject' },
    path: `/v1/accounts/${desk.accountId}/positions/${positionId}/close`,
    body: { quantity, ifLost },
  };
});

const flatten =
  (kind: 'cancel_all' | 'liquidate'): Maker =>
  (desk) => {
    const symbol = anySymbol(desk);
    return {
      wish: { kind, symbol },
      path: `/v1/accounts/${desk.accountId}/${kind.replace('_', '-')}`,
      body: { symbol },
    };
  };

const trade = ({ accountId }: Desk, wish: Wish, body: Errand['body']): Errand => ({
  wish,
  route: 'metatrader',
  path: `/mt5/${accountId}/trade`,
  body,
});

const METATRADER_STYLE: Maker[] = [
  (desk) => {
    const terms = newTerms(desk.chance, desk.platform, desk.mark);
    const { symbol, side, type, quantity: volume, limitPrice, stopPrice, stopLoss, takeProfit } = terms;
    const actionType = `ORDER_TYPE_${side}${type === 'market' ? '' : `_${type}`}`.toUpperCase();
    const prices = {
      openPrice: stopPrice ?? limitPrice,
      stopLimitPrice: stopPrice && limitPrice,
      stopLoss,
      takeProfit,
    };
    const errand = trade(desk, { kind: 'place', terms, resends: false }, { actionType, symbol, volume, ...prices });
    return { ...errand, keyField: 'clientId' };
  },
  onOrder(
    (order) => rests(order) && !!order.venueOrderId,
    ({ ref, venueOrderId: orderId }, desk) =>
      trade(desk, { kind: 'cancel', target: ref }, { actionType: 'ORDER_CANCEL', orderId }),
  ),
  onOrder(hasPosition, (order, desk) => {
    const [changes, positionId] = [
      levels([desk.chance.pick(['stopLoss', 'takeProfit'])], order, desk),
      order.positionId ?? '',
    ];
    const wish = { kind: 'amend', target: order.ref, changes, positionId } as const;
    return trade(desk, wish, { actionType: 'POSITION_MODIFY', positionId, ...changes });
  }),
  onOrder(hasPosition, ({ positionId }, desk) => {
    const quantity = partOrAll(desk);
    const body = { actionType: quantity ? 'POSITION_PARTIAL' : 'POSITION_CLOSE_ID', positionId, volume: quantity };
    return trade(desk, { kind: 'close', positionId: positionId ?? '', quantity, resends: false }, body);
  }),
  (desk) => {
    const symbol = anySymbol(desk);
    return symbol
      ? trade(desk, { kind: 'close_symbol', symbol }, { actionType: 'POSITIONS_CLOSE_SYMBOL', symbol })
      : undefined;
  },
];

const metaTraderStyle: Maker = (desk) =>
  desk.platform === 'alpaca' ? undefined : desk.chance.pick(METATRADER_STYLE)?.(desk);

const MAKERS = {
  place,
  batch,
  cancel,
  amend,
  replace,
  close,
  cancelAll: flatten('cancel_all'),
  liquidate: flatten('liquidate'),
  metaTraderStyle,
};

/** How often each kind of errand is run. */
export type Mix = Record<keyof typeof MAKERS, number>;

export const USUAL_MIX: Mix = {
  place: 32,
  batch: 4,
  cancel: 8,
  amend: 14,
  replace: 6,
  close: 10,
  cancelAll: 1,
  liquidate: 2,
  metaTraderStyle: 10,
};

/** An errand that has nothing to act on gives way to a new order. */
export function newErrand(desk: Desk, mix: Mix): Errand {
  const names = Object.entries(mix).flatMap(([name, weight]) => Array<keyof Mix>(weight).fill(name as keyof Mix));
  return MAKERS[desk.chance.pick(names) ?? 'place'](desk) ?? place(desk);
}
