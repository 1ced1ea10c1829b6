import { expect, test } from 'vitest';
import { audit } from '../../verify/audit/auditor.ts';
import { story } from './story.ts';

const set = Object.assign;

/** The true story, with the feed that tells it and a webhook that has taken every event. */
function followedStory() {
  const told = story();
  const { evidence, ledger } = told;
  const feed = [];
  const tell = (type, data) => feed.push({ id: `evt_${feed.length}`, type, data });
  for (const view of evidence.operations) {
    if (view.kind === 'place') view.order.id = `ord_${view.order.venueOrderId}`;
    tell('operation.settled', { ...view });
    if (view.kind === 'place') tell(view.order.status === 'filled' ? 'order.filled' : 'order.ended', { ...view });
  }
  for (const { atMs, orderId, positionId, symbol, side, quantity, price } of ledger.fills) {
    const origin = {
      cause: side === 'buy' ? 'order' : 'close',
      operationId: `op_${orderId}`,
      orderId: `ord_${positionId}`,
    };
    tell('execution.recorded', {
      id: orderId,
      time: new Date(atMs).toISOString(),
      symbol,
      side,
      quantity,
      price,
      ...origin,
    });
  }
  set(evidence, { feed, deliveredIds: feed.map(({ id }) => id), connectionState: 'up' });
  set(evidence, { requestsPerMinute: 2, ownRequestsAtMs: [0, 1, 60_000] });
  const first = (type) => feed.find((event) => event.type === type);
  const fillOf = (id) => feed.find(({ data }) => data.id === id).data;
  return { ...told, tell, first, fillOf, lose: (type) => told.drop(feed, first(type)) };
}

function found(spoil) {
  const told = followedStory();
  spoil(told);
  return audit(told.evidence).violations.map(({ check }) => check);
}

test('the auditor accepts a feed that tells the truth', () => expect(found(() => {})).toEqual([]));

test.each([
  ...['operation.settled', 'order.filled', 'order.ended', 'execution.recorded'].map((type) => [
    `no ${type}`,
    (s) => s.lose(type),
  ]),
  ['the feed ends on another outcome', (s) => set(s.first('operation.settled').data, { is_effective: false })],
  ['the feed went back to an older state', (s) => s.tell('operation.unknown', s.part.view)],
  ['the feed went back to an older state', (s) => set(s.first('operation.settled').data, { order: { version: 9 } })],
  ['the webhook never got an event', (s) => s.evidence.deliveredIds.pop()],
  ["the feed does not add up to the broker's position", (s) => set(s.fillOf('buy'), { quantity: 6 })],
  ['an execution that the broker did not make', (s) => set(s.fillOf('buy'), { price: 3 })],
  ['a fill with cause close is called external', (s) => set(s.fillOf('part'), { cause: 'external' })],
  ['a fill with cause order names another operation', (s) => set(s.fillOf('buy'), { operationId: 'op_leg0' })],
  ['a fill with cause close names another order', (s) => set(s.fillOf('part'), { orderId: 'ord_leg0' })],
  ['a fill with cause close names no order', (s) => set(s.fillOf('part'), { orderId: null })],
  ["Orderonce's own work passed the rate limit", (s) => set(s.evidence, { ownRequestsAtMs: [0, 1, 59_999] })],
  ['the account is still down', (s) => set(s.evidence, { connectionState: 'down' })],
])('the auditor finds: %s', (check, spoil) => expect(found(spoil)).toContain(check));
