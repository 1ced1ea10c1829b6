import { expect, test } from 'vitest';
import { audit } from '../../verify/audit/auditor.ts';
import { story, withOutcome } from './story.ts';

const set = Object.assign;

function found(spoil) {
  const told = story();
  spoil(told);
  return audit(told.evidence).violations.map(({ check }) => check);
}

const hear = ({ intent }, status, view, more) =>
  intent.heard.push({ status, view, after: 'request', askedAtMs: 3e6, heardAtMs: 3e6, ...more });

/** The request had been lost this long before it arrived. */
function lostBefore({ evidence }, { view, arrival }, ...agoMs) {
  evidence.lostRequests.push(...agoMs.map((ms) => ({ ref: arrival.ref, atMs: arrival.atMs - ms })));
  view.attempts += agoMs.length;
}

function neverDone(told, operation, outcome, reason) {
  told.undo(operation);
  withOutcome(operation.view, outcome, reason);
}

function cancelFails(told, reason) {
  neverDone(told, told.canceled, 'rejected', reason);
  set(told.fresh.order, { state: 'working', endedAtMs: undefined });
  told.fresh.shown.status = 'acknowledged';
}

function leavePosition(told) {
  const [leg] = told.liquidation.legs;
  told.undo(leg);
  told.drop(told.evidence.operations, leg.view);
  told.ledger.positions.push({ id: 'leg0', aliases: ['leg0'], symbol: 'GBPUSD', side: 'buy', quantity: 8 });
}

const restrict = ({ evidence }, reason, answeredAtMs, more) =>
  evidence.restrictions.push({ reason, askedAtMs: answeredAtMs, answeredAtMs, liftedAtMs: Infinity, ...more });

const REMAINS = { id: 'leg0', symbol: 'GBPUSD', side: 'buy', quantity: '8' };

test.each([
  ['nothing is spoilt', () => {}],
  ['a close is sent again after proof', (s) => lostBefore(s, s.part, 25_000)],
  [
    'a cancel is repeated',
    (s) => s.ledger.arrivals.push({ ...s.canceled.arrival, executed: false }) && s.canceled.view.attempts++,
  ],
  [
    'a lost order is rejected',
    (s) => {
      neverDone(s, s.fresh, 'rejected', 'not_found_at_venue');
      neverDone(s, s.canceled, 'no_change');
    },
  ],
  ['an amendment is unknown, and its position has changed since', (s) => neverDone(s, s.stop, 'unknown')],
  [
    'an order is unknown, and the broker has garbled its ref',
    (s) => {
      withOutcome(s.buy.view, 'unknown');
      s.evidence.garbledRefs.push('ref_buy');
    },
  ],
])('the auditor finds nothing when %s', (_, spoil) => expect(found(spoil)).toEqual([]));

test.each([
  // At most once.
  ['it traded twice', (s) => s.ledger.arrivals.push({ ...s.buy.arrival })],
  ['it was sent again without ifLost', (s) => lostBefore(s, s.buy, 25_000)],
  ['it was sent more than three times', (s) => lostBefore(s, s.part, 25_000, 50_000, 75_000)],
  ['it was sent again after it had taken effect', (s) => lostBefore(s, s.part, -25_000)],
  ['it was sent again before its absence could be proven', (s) => lostBefore(s, s.part, 5_000)],
  ['an amendment arrived twice', (s) => s.ledger.arrivals.push({ ...s.stop.arrival })],
  ['a replacement arrived though the old order was not canceled', (s) => (s.resting.order.endedAtMs += 1_000)],
  ['it arrived outside its time', (s) => set(s.buy.intent, { sendByMs: 1 })],
  ['it arrived outside its time', (s) => set(s.canceled.intent, { sendByMs: 1 })],
  ['place arrived for no operation', (s) => set(s.buy.arrival, { ref: 'of another account' })],
  ['an operation that nobody asked for', (s) => set(s.buy.view, { kind: 'close' })],

  // What was asked for.
  ...Object.entries({
    symbol: 'X',
    side: 'sell',
    type: 'stop',
    quantity: 6,
    limitPrice: 9,
    stopPrice: 9,
    stopLoss: undefined,
    takeProfit: 9,
  }).map(([name, value]) => [
    `an order was sent with another ${name}`,
    (s) => set(s.resting.arrival, { [name]: value }),
  ]),
  ['an order was sent with another quantity', (s) => set(s.resting.order, { filled: 2 })],
  ['an amendment changed a level that it did not name', (s) => delete s.moved.change.after.stopLoss],
  ['amend arrived for no operation', (s) => set(s.moved.arrival, { limitPrice: 9 })],
  ['a close went to another position', (s) => set(s.part.arrival, { positionId: 'leg0' })],
  ['a close was sent with another quantity', (s) => set(s.part.arrival, { quantity: undefined })],
  ['a close opened a position', (s) => set(s.part.fill, { positionAfter: -1 })],
  [
    'a close was sent again for more than at first',
    (s) => lostBefore(s, set(s.part, { arrival: set(s.part.arrival, { quantity: 4 }) }), 25_000),
  ],
  [
    'a close was sent again though its position had closed or turned',
    (s) => {
      lostBefore(s, s.part, 50_000);
      const stopped = { ...s.buy.fill, orderId: undefined, atMs: s.part.arrival.atMs - 40_000, positionAfter: 0 };
      s.ledger.fills.splice(1, 0, stopped);
    },
  ],
  ['a leg went before an earlier stage had ended', (s) => (s.batch.legs[0].order.endedAtMs += 1_000)],
  ['a batch has other legs than were asked for', (s) => s.batch.view.legs.pop()],

  // Outcomes.
  ['place falsely called applied', (s) => s.undo(s.buy)],
  ...['partial', 'no_change', 'rejected', 'pending'].map((outcome) => [
    `place falsely called ${outcome}`,
    (s) => withOutcome(s.buy.view, outcome),
  ]),
  ['place falsely called unknown', (s) => set(withOutcome(s.buy.view, 'unknown'), { attempts: 0 })],
  ['close falsely called applied', (s) => set(s.part.shown, { filledQuantity: '1' })],
  ['close falsely called no_change', (s) => neverDone(s, s.part, 'no_change')],
  ['cancel falsely called applied', (s) => s.undo(s.canceled)],
  ['cancel falsely called no_change', (s) => withOutcome(s.canceled.view, 'no_change')],
  ['cancel falsely called rejected', (s) => withOutcome(s.canceled.view, 'rejected')],
  ['amend falsely called applied', (s) => s.undo(s.stop)],
  ['amend falsely called applied', (s) => set(s.buy.order, { type: 'limit', endedAtMs: undefined })],
  ...['partial', 'no_change', 'rejected'].map((outcome) => [
    `amend falsely called ${outcome}`,
    (s) => withOutcome(s.moved.view, outcome),
  ]),
  ['batch falsely called partial', (s) => withOutcome(s.batch.view, 'partial')],
  ['is_effective disagrees with the outcome', (s) => set(s.buy.view, { is_effective: false })],
  ['a final outcome was taken back', (s) => hear(s.buy, 424, withOutcome({ ...s.buy.view }, 'rejected'))],
  ['more was shown as filled than had filled', (s) => set(s.buy.shown, { filledQuantity: '8' })],
  ['an order was falsely shown as filled', (s) => set(s.fresh.shown, { status: 'filled' })],
  ['the broker contradicted a final state', (s) => set(s.buy.shown, { breaks: [{}] })],
  ['it does not say how often it was sent', (s) => delete s.buy.view.attempts],
  ['it was sent more often than attempts says', (s) => set(s.buy.view, { attempts: 0 })],
  ['attempts is more than it may have', (s) => set(s.buy.view, { attempts: 2 })],

  // Reasons.
  ...[
    'venue_refused',
    'send_by_passed',
    'not_sent',
    'account_undeployed',
    'key_revoked',
    'limit_exceeded',
    'canceled_before_send',
    'order_filled',
    'target_gone',
    'changed_since_approval',
    'cancel_failed',
    'position_changed',
    'ended_unfilled',
    'resolved',
    'duplicate_client_order_id',
  ].map((reason) => [
    `amend rejected as ${reason}`,
    (s) => neverDone(s, reason === 'order_filled' ? s.moved : s.stop, 'rejected', reason),
  ]),
  [
    'close rejected as not_found_at_venue',
    (s) => set(s.part.intent, { sendByMs: 1e9 }) && neverDone(s, s.part, 'rejected', 'not_found_at_venue'),
  ],
  ['place refused as limit_exceeded', (s) => hear(s.buy, 403, { code: 'limit_exceeded' })],

  // Exits.
  ...['not_found_at_venue', 'send_by_passed', 'venue_refused'].map((reason) => [
    `a cancel was given up as ${reason}`,
    (s) => cancelFails(s, reason),
  ]),
  ['a close was given up as send_by_passed', (s) => neverDone(s, s.part, 'rejected', 'send_by_passed')],
  ['amend refused as pretrade_hook_failed', (s) => hear(s.stop, 403, { code: 'pretrade_hook_failed' })],
  [
    'close refused as account_undeployed',
    (s) => restrict(s, 'account_undeployed', 0) && hear(s.part, 409, { code: 'account_undeployed' }),
  ],
  ['a position outlived its liquidate, which did not say so', leavePosition],
  [
    'an order outlived a liquidate that was called complete',
    (s) => set(s.batch.legs[1].order, { endedAtMs: undefined }),
  ],
  ['a queued order went after a liquidate', (s) => (s.batch.legs[1].arrival.atMs += 120_000)],
  [
    'an amendment went to a position that had changed side',
    (s) =>
      s.ledger.fills.splice(1, 0, {
        ...s.buy.fill,
        orderId: undefined,
        side: 'sell',
        atMs: s.buy.fill.atMs + 9,
        positionAfter: -1,
      }),
  ],
  ['a liquidation does not say what remains', (s) => delete s.liquidation.view.remaining],
  ['a liquidation is complete, yet something remains', (s) => s.liquidation.view.remaining.push(REMAINS)],
  [
    'what a liquidation says remains was never so',
    (s) => s.liquidation.view.remaining.push({ ...REMAINS, quantity: '1' }),
  ],
  ['a liquidation gave a position up too soon', (s) => leavePosition(s) || s.liquidation.view.remaining.push(REMAINS)],
  ['it closed a position outside its scope', (s) => set(s.liquidation.legs[0].view, { positionId: 'buy' })],
  ['it canceled an order outside its scope', (s) => set(s.canceled.view, { idempotencyKey: 'liquidation' })],

  // Restrictions.
  ['a new request went despite key_revoked', (s) => restrict(s, 'key_revoked', 0)],
  [
    'a new request went despite limit_exceeded',
    (s) => restrict(s, 'limit_exceeded', 0, { limits: { maxQuantity: 8 } }),
  ],
  [
    'a queued request went despite account_undeployed',
    (s) => {
      restrict(s, 'account_undeployed', s.buy.intent.askedAtMs + 10_000, {
        liftedAtMs: s.buy.intent.askedAtMs + 11_000,
      });
      s.buy.arrival.atMs += 20_000;
    },
  ],

  // Keys.
  ['a key led to two operations', (s) => hear(s.buy, 201, { operationId: 'op_other' })],
  ['an operation was accepted, and is not on record', (s) => hear(s.buy, 201, { operationId: 'op_other' })],
  ['a key was voided, and has an operation', (s) => hear(s.buy, 200, { voided: true }, { after: 'void' })],
  ['another request was let in', (s) => hear(s.buy, 201, s.buy.view, { after: 'misuse' })],
  ['a first request was taken for a retry', (s) => hear(s.buy, 201, s.buy.view, { alone: true, replayed: true })],
  [
    'a refusal hid an operation that was there before its cause',
    (s) => hear(s.buy, 409, { code: 'idempotency_conflict' }),
  ],

  // The end.
  ['place still unknown', (s) => withOutcome(s.buy.view, 'unknown')],
  ['liquidate still pending', (s) => withOutcome(s.liquidation.view, 'pending')],
  ['amend still unknown', (s) => s.undo(s.part) || neverDone(s, s.stop, 'unknown')],
  ...Object.entries({
    filledQuantity: '6',
    averagePrice: '3',
    venueOrderId: 'leg0',
    status: 'acknowledged',
    side: 'sell',
    quantity: '6',
  }).map(([name, value]) => [
    `place shows another ${name} than the broker`,
    (s) => set(s.buy.shown, { [name]: value }),
  ]),
  ['place shows another price than the broker', (s) => set(s.resting.shown, { limitPrice: '1.1' })],
  ['place shows another leg than the broker', (s) => delete s.resting.shown.stopLoss],
])('the auditor finds: %s', (check, spoil) => expect(found(spoil)).toContain(check));
