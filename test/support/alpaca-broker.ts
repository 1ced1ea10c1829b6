import { randomUUID } from 'node:crypto';

const ENDED = ['filled', 'canceled', 'expired', 'replaced', 'rejected'];
const isLive = ({ status }) => !ENDED.includes(status);
const left = (order) => Number(order.qty) - Number(order.filled_qty);
const error = (status, code, message) => [status, { code, message }];

/**
 * Alpaca's Trading API, as its SDK's models and its documentation describe it. As there, an order is answered before it
 * fills, a repeated client id is a 422, and a cancel or an amendment is only a request until `confirm` carries it out.
 */
export function alpacaBroker({ nowMs = Date.now, requestsPerMinute = Infinity } = {}) {
  const login = { type: 'alpaca', keyId: `PK${randomUUID()}`, secretKey: randomUUID() };
  const accountId = randomUUID();
  const [orders, fills, recent] = [[], [], []];
  const state = { price: 1.0849, manual: false, atMost: undefined, throttled: 0 };
  const time = () => new Date(nowMs()).toISOString();
  const byId = (id) => orders.find((order) => order.id === id);
  const legsOf = ({ id }) => orders.filter(({ parent }) => parent === id);
  const view = ({ parent: _, ...order }, nested) => ({
    ...order,
    legs: nested && legsOf(order).length ? legsOf(order).map((leg) => view(leg)) : null,
  });
  const held = (symbol) =>
    fills
      .filter((fill) => !symbol || fill.symbol === symbol)
      .reduce((sum, { side, qty }) => sum + (side === 'buy' ? 1 : -1) * qty, 0);

  function add(fields) {
    const blank = {
      qty: null,
      notional: null,
      limit_price: null,
      stop_price: null,
      filled_qty: '0',
      filled_avg_price: null,
      replaced_by: null,
    };
    const order = {
      ...blank,
      status: 'accepted',
      client_order_id: randomUUID(),
      asset_class: 'us_equity',
      ...fields,
      id: randomUUID(),
      submitted_at: time(),
    };
    orders.push(order);
    return order;
  }

  function match(order) {
    if (!isLive(order) || order.status === 'held') return;
    const beyond = (level) => (state.price - level) * (order.side === 'buy' ? 1 : -1);
    if (order.status === 'accepted') order.status = 'new';
    if ((order.stop_price && beyond(order.stop_price) < 0) || (order.limit_price && beyond(order.limit_price) > 0))
      return;
    const whole = order.notional ? Number((order.notional / state.price).toFixed(9)) : left(order);
    const qty = Math.min(whole, state.atMost ?? whole);
    state.atMost = undefined;
    const total = Number(order.filled_qty) + qty;
    const average = (order.filled_qty * order.filled_avg_price + qty * state.price) / total;
    Object.assign(order, {
      filled_qty: String(total),
      filled_avg_price: String(Number(average.toFixed(6))),
      status: qty < whole ? 'partially_filled' : 'filled',
    });
    const { id: order_id, side, symbol } = order;
    fills.push({
      id: `${new Date(nowMs() - 5 * 3_600_000).toISOString().replace(/\D/g, '')}::${randomUUID()}`,
      activity_type: 'FILL',
      order_id,
      side,
      symbol,
      qty: String(qty),
      price: String(state.price),
      transaction_time: time(),
    });
    if (order.status !== 'filled') return;
    for (const leg of legsOf(order).filter(isLive)) leg.status = 'new';
    for (const other of order.parent ? legsOf({ id: order.parent }).filter(isLive) : []) other.status = 'canceled';
  }

  function confirm() {
    for (const order of orders) {
      if (order.status === 'pending_cancel') for (const one of [order, ...legsOf(order)]) one.status = 'canceled';
      if (order.status !== 'pending_new') continue;
      const old = byId(order.replaces);
      order.status =
        old.status === 'pending_replace'
          ? old.parent && byId(old.parent).status !== 'filled'
            ? 'held'
            : 'new'
          : 'rejected';
      if (order.status !== 'rejected') Object.assign(old, { status: 'replaced', replaced_by: order.id });
    }
  }

  function create({ stop_loss, take_profit, ...request }) {
    if (orders.some(({ client_order_id }) => client_order_id === request.client_order_id))
      return error(422, 40010001, 'client_order_id must be unique');
    if (request.symbol === 'NOSUCH') return error(422, 42210000, 'asset "NOSUCH" not found');
    const order = add(request);
    const leg = {
      parent: order.id,
      symbol: order.symbol,
      qty: order.qty,
      side: order.side === 'buy' ? 'sell' : 'buy',
      time_in_force: order.time_in_force,
      status: 'held',
    };
    if (take_profit) add({ ...leg, type: 'limit', ...take_profit });
    if (stop_loss) add({ ...leg, type: 'stop', ...stop_loss });
    const answer = view(order, true);
    match(order);
    return [200, answer];
  }

  function change(method, order, body) {
    if (!isLive(order) || order.status.startsWith('pending'))
      return error(422, 42210000, `order is already in "${order.status}" state`);
    const next =
      method === 'PATCH' &&
      add({ ...order, ...body, filled_qty: '0', filled_avg_price: null, replaces: order.id, status: 'pending_new' });
    order.status = next ? 'pending_replace' : 'pending_cancel';
    const answer = next ? [200, view(next)] : [204];
    if (!state.manual) confirm();
    return answer;
  }

  function list(query) {
    const nested = query.get('nested') === 'true';
    const from = orders.findIndex(({ id }) => id === query.get('after_order_id')) + 1;
    const wanted = orders
      .slice(from)
      .filter(
        (order) => order.submitted_at > (query.get('after') ?? '') && (query.get('status') === 'all' || isLive(order)),
      );
    return wanted
      .filter(({ parent }) => !(nested && parent))
      .slice(0, Number(query.get('limit')))
      .map((order) => view(order, nested));
  }

  const positions = () =>
    [...new Set(fills.map(({ symbol }) => symbol))].filter(held).map((symbol) => ({
      symbol,
      asset_class: 'us_equity',
      exchange: 'NASDAQ',
      avg_entry_price: '1.0849',
      unrealized_pl: '0',
      qty: String(held(symbol)),
      side: held(symbol) > 0 ? 'long' : 'short',
    }));

  function route(method, { pathname, searchParams: query }, body) {
    const [, , resource, id] = pathname.split('/');
    if (resource === 'account' && !id)
      return [
        200,
        { id: accountId, status: 'ACTIVE', currency: 'USD', cash: '1000.50', equity: '1000.50', buying_power: '2001' },
      ];
    if (resource === 'account') {
      const from = fills.findIndex((fill) => fill.id === query.get('page_token')) + 1;
      const wanted = fills.slice(from).filter(({ order_id }) => order_id === (query.get('order_id') ?? order_id));
      return [200, wanted.slice(0, Number(query.get('page_size')))];
    }
    if (resource === 'positions') {
      const position = positions().find(({ symbol }) => symbol === id);
      return id && !position ? error(404, 40410000, 'position does not exist') : [200, position ?? positions()];
    }
    if (resource === 'orders' && !id) return method === 'POST' ? create(body) : [200, list(query)];
    const order = id
      ? byId(id)
      : orders.find(({ client_order_id }) => client_order_id === query.get('client_order_id'));
    if (!order) return error(404, 40410000, 'order not found');
    return method === 'GET' ? [200, view(order, query.get('nested') === 'true')] : change(method, order, body);
  }

  function admit({ method, path, headers, body }) {
    if (headers['apca-api-key-id'] !== login.keyId || headers['apca-api-secret-key'] !== login.secretKey)
      return [403, { message: 'forbidden.' }];
    while (recent[0] <= nowMs() - 60_000) recent.shift();
    if (recent.length >= requestsPerMinute) {
      state.throttled++;
      return error(429, 42910000, 'rate limit exceeded');
    }
    recent.push(nowMs());
    return route(method, new URL(path, 'http://127.0.0.1'), body && JSON.parse(body));
  }

  return {
    login,
    orders,
    fills,
    state,
    confirm,
    headers: () => ({ 'apca-api-key-id': login.keyId, 'apca-api-secret-key': login.secretKey }),
    changeSecret(secretKey) {
      login.secretKey = secretKey;
    },
    answer(request) {
      const [status, document] = admit(request);
      return { status, text: document && JSON.stringify(document) };
    },
    movePrice(price) {
      state.price = Number(price);
      for (const order of orders.filter(({ status }) => status !== 'held' && status !== 'pending_new')) match(order);
    },
    fillPart(volume) {
      state.atMost = Number(volume);
    },
    book: () => ({
      working: orders
        .filter((order) => isLive(order) && !order.parent)
        .map((order) => ({ price: Number(order.limit_price), left: left(order) })),
      held: held(),
    }),
  };
}
