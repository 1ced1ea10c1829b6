/** A true story for the auditor, which a test then spoils in one place. */

const MINUTE_MS = 60_000;
const iso = (ms) => new Date(ms).toISOString();
const EFFECT = { applied: true, partial: true, no_change: false, rejected: false, pending: null, unknown: null };

export const withOutcome = (view, outcome, reason) =>
  Object.assign(view, { outcome, is_effective: EFFECT[outcome], reason });

/**
 * On a hedging account: a resting order is amended and replaced, and the replacement is canceled. A buy gets a
 * stop-loss and is closed in part. A batch opens two positions in GBPUSD, and a liquidation of GBPUSD closes them.
 */
export function story() {
  const ledger = { arrivals: [], orders: [], fills: [], levelChanges: [], positions: [] };
  const evidence = {
    ...{ platform: 'hedging', settleAfterMs: 10_000, flightMs: 5_000, commitMs: 5_000, skewMs: 0 },
    ...{ ledger, positionIds: {}, lostRequests: [], refusalsAtMs: [], prices: [], garbledRefs: [] },
    ...{ intents: [], restrictions: [], resolved: [], operations: [], batches: [] },
    ...{ calmAtMs: 0, nowMs: 60 * MINUTE_MS },
  };
  const push = (list, item) => list[list.push(item) - 1];
  let atMs = 0;

  function intend(key, wish) {
    atMs += MINUTE_MS;
    return push(evidence.intents, { key, wish, route: 'v1', credential: 'token', askedAtMs: atMs, heard: [] });
  }
  const viewOf = ({ key, askedAtMs }, operationId, kind) =>
    withOutcome({ operationId, kind, idempotencyKey: key, createdAt: iso(askedAtMs) }, 'applied');
  function operate(intent, name, kind, shown, request) {
    const view = push(evidence.operations, { ...viewOf(intent, `op_${name}`, kind), attempts: 1, ...shown });
    atMs += 100;
    const arrival = push(ledger.arrivals, { atMs, kind, executed: true, refused: false, ...request });
    return { intent, view, arrival };
  }
  function make(name, terms, positionId, positionAfter) {
    const filled = positionId ? terms.quantity : 0;
    const times = { placedAtMs: atMs + 100, endedAtMs: filled ? atMs + 100 : undefined };
    const names = { id: name, aliases: [name], ref: `ref_${name}` };
    const order = push(ledger.orders, { ...names, ...terms, filled, state: filled ? 'filled' : 'working', ...times });
    const deal = { ...terms, atMs: atMs + 100, orderId: name, cause: 'order', price: 2, positionId, positionAfter };
    const fill = filled ? push(ledger.fills, deal) : undefined;
    const shown = {
      ref: order.ref,
      filledQuantity: `${filled}`,
      averagePrice: filled ? '2' : null,
      venueOrderId: name,
    };
    return { order, fill, shown };
  }
  function place(intent, name, terms) {
    const made = make(name, terms, terms.type === 'market' && name, terms.quantity);
    const shown = { ...made.shown, ...terms, status: made.fill ? 'filled' : 'acknowledged' };
    return { ...made, shown, ...operate(intent, name, 'place', { order: shown }, { ...terms, ref: shown.ref }) };
  }
  function cancel(intent, name, { order, shown }) {
    const told = operate(intent, name, 'cancel', { order: shown }, { orderId: order.id });
    Object.assign(order, { state: 'canceled', endedAtMs: atMs });
    shown.status = 'canceled';
    return told;
  }
  function amend(name, { order, shown }, changes, ticket, before) {
    const intent = intend(name, { kind: 'amend', target: order.ref, changes });
    const after = { ...before, ...changes };
    const told = operate(intent, name, 'amend', { order: shown }, { ...ticket, ...after });
    if (ticket.orderId) for (const one of [order, shown]) Object.assign(one, changes);
    return { ...told, change: push(ledger.levelChanges, { atMs, arrival: ledger.arrivals.length - 1, before, after }) };
  }
  function close(intent, name, { order: opener }, quantity) {
    const terms = { symbol: opener.symbol, side: 'sell', type: 'market', quantity: quantity ?? opener.quantity };
    const made = make(name, terms, opener.id, opener.quantity - terms.quantity);
    const shown = { close: made.shown, positionId: opener.id, sendBy: iso(intent.askedAtMs + 15 * MINUTE_MS) };
    return {
      ...made,
      ...operate(intent, name, 'close', shown, { ref: made.order.ref, positionId: opener.id, quantity }),
    };
  }
  function gather(intent, legs, more) {
    const view = { ...viewOf(intent, `bat_${intent.key}`, intent.wish.kind), legs: legs.map((leg) => leg.view) };
    for (const leg of view.legs) leg.batchId = view.operationId;
    return { intent, legs, view: push(evidence.batches, { ...view, ...more }) };
  }
  const placing = (terms, stage) => ({ kind: 'place', terms, resends: false, stage });
  const market = (symbol, quantity) => ({ symbol, side: 'buy', type: 'market', quantity });

  const limit = { symbol: 'EURUSD', side: 'buy', type: 'limit', quantity: 5, limitPrice: 1.1, stopLoss: 0.5 };
  const resting = place(intend('resting', placing(limit)), 'resting', limit);
  const moved = amend(
    'moved',
    resting,
    { limitPrice: 1.2 },
    { orderId: 'resting' },
    { limitPrice: 1.1, stopLoss: 0.5 },
  );
  const replacing = intend('fresh', { kind: 'replace', target: 'ref_resting', changes: { limitPrice: 1.3 } });
  const cleared = cancel(replacing, 'cleared', resting);
  const fresh = place(replacing, 'fresh', { ...limit, limitPrice: 1.3 });
  const canceled = cancel(intend('canceled', { kind: 'cancel', target: 'ref_fresh' }), 'canceled', fresh);

  const buy = place(intend('buy', placing(market('EURUSD', 7))), 'buy', market('EURUSD', 7));
  const stop = amend('stop', buy, { stopLoss: 0.6 }, { positionId: 'buy' }, {});
  const part = close(intend('part', { kind: 'close', positionId: 'buy', quantity: 3, resends: true }), 'part', buy, 3);
  ledger.positions.push({ id: 'buy', aliases: ['buy'], symbol: 'EURUSD', side: 'buy', quantity: 4 });

  const legs = [placing(market('GBPUSD', 8), 0), placing(market('GBPUSD', 9), 1)];
  const batching = intend('batch', { kind: 'batch', legs });
  const batch = gather(
    batching,
    legs.map(({ terms }, index) => place(batching, `leg${index}`, terms)),
  );
  const liquidating = intend('liquidation', { kind: 'liquidate', symbol: 'GBPUSD' });
  const closes = batch.legs.map((leg, index) => close(liquidating, `close${index}`, leg));
  const liquidation = gather(liquidating, closes, { remaining: [] });

  const drop = (list, item) => item && list.includes(item) && list.splice(list.indexOf(item), 1);
  /** Takes an operation's request, and all that came of it, out of the ledger. */
  function undo({ arrival, order, fill, shown, change }) {
    arrival.executed = false;
    for (const one of ledger.levelChanges) if (one.arrival > ledger.arrivals.indexOf(arrival)) one.arrival--;
    for (const item of [arrival, order, fill, change]) for (const list of Object.values(ledger)) drop(list, item);
    if (shown) Object.assign(shown, { filledQuantity: '0', status: 'rejected' });
  }
  return {
    evidence,
    ledger,
    undo,
    drop,
    resting,
    moved,
    cleared,
    fresh,
    canceled,
    buy,
    stop,
    part,
    batch,
    liquidation,
  };
}
