import { expect, test } from 'vitest';
import { audit } from '../../verify/audit/auditor.ts';

const at = (ms) => new Date(ms).toISOString();

/** A true story: a resting order that is canceled, and a filled one whose position is given a stop-loss. */
function story() {
  const resting = { id: 'ord_1', ref: 'ref_1', type: 'limit', status: 'canceled', filledQuantity: '0' };
  const filled = { id: 'ord_2', ref: 'ref_2', type: 'market', status: 'filled', filledQuantity: '7', positionId: '2' };
  const parts = {
    place: [resting, ['1.01'], { actionType: 'ORDER_TYPE_BUY_LIMIT', clientId: 'ref_1', openPrice: 1.01 }],
    cancel: [resting, [], { actionType: 'ORDER_CANCEL', orderId: '1' }],
    buy: [filled, ['7'], { actionType: 'ORDER_TYPE_BUY', clientId: 'ref_2', volume: 7 }],
    amend: [filled, ['0.5'], { actionType: 'POSITION_MODIFY', positionId: '2', stopLoss: 0.5 }],
  };
  const told = Object.entries(parts).map(([key, [order, marks, request]], index) => {
    const atMs = index * 10_000;
    const kind = key === 'buy' ? 'place' : key;
    const operation = {
      operationId: `op_${key}`,
      kind,
      outcome: 'applied',
      idempotencyKey: key,
      createdAt: at(atMs),
      order,
    };
    const heard = [{ status: 200, replayed: false, view: { ...operation }, after: 'request', alone: true }];
    const intent = { key, accountId: 'book', marks, heard };
    return [key, { operation, intent, arrival: { ...request, accountId: 'book', atMs, executed: true } }];
  });
  const all = (part) => told.map(([, one]) => one[part]);
  const orders = [
    { id: '1', clientId: 'ref_1', state: 'ORDER_STATE_CANCELED', volume: 5, currentVolume: 5 },
    { id: '2', clientId: 'ref_2', state: 'ORDER_STATE_FILLED', volume: 7, currentVolume: 0 },
  ];
  const ledger = { arrivals: all('arrival'), orders, positions: [{ id: '2' }] };
  const slack = { firstUndeployMs: Infinity, sendByGraceMs: 100, skewMs: 0 };
  return {
    ...Object.fromEntries(told),
    evidence: { intents: all('intent'), operations: all('operation'), ledger, ...slack },
  };
}

const retryAnswered = ({ intent }, status, view) => intent.heard.push({ status, view, after: 'request' });
const leftUnknown = ({ operation, intent }) => {
  operation.outcome = 'unknown';
  intent.heard = [];
};

test.each([
  ['a true story', [], () => {}],
  ['an order sent twice', ['duplicate'], ({ evidence, buy }) => evidence.ledger.arrivals.push({ ...buy.arrival })],
  [
    'a cancel sent twice',
    ['duplicate'],
    ({ evidence, cancel }) => evidence.ledger.arrivals.push({ ...cancel.arrival }),
  ],
  ['an order that is not on record', ['lost'], ({ evidence }) => evidence.operations.splice(2, 1)],
  ['a rejection that traded', ['false outcome'], ({ buy }) => Object.assign(buy.operation, { outcome: 'rejected' })],
  ['a fill that the venue refused', ['false outcome'], ({ buy }) => Object.assign(buy.arrival, { executed: false })],
  ['an order on the wrong account', ['false outcome'], ({ buy }) => Object.assign(buy.arrival, { accountId: 'x' })],
  ['an order past its sendBy', ['late'], ({ buy }) => Object.assign(buy.intent, { sendByMs: 1 })],
  ['a cancel past its sendBy', ['late'], ({ cancel }) => Object.assign(cancel.intent, { sendByMs: 1 })],
  [
    'a retry called a conflict',
    ['two answers'],
    ({ buy }) => retryAnswered(buy, 409, { code: 'idempotency_conflict' }),
  ],
  [
    'a key that traded called void',
    ['two answers'],
    ({ buy }) => retryAnswered(buy, 409, { code: 'idempotency_key_voided' }),
  ],
  ['an order left unknown', ['unsettled'], ({ buy }) => leftUnknown(buy)],
  ["an open position's amendment left unknown", ['unsettled'], ({ amend }) => leftUnknown(amend)],
  [
    "a closed position's amendment left unknown",
    [],
    ({ evidence, amend }) => {
      leftUnknown(amend);
      evidence.ledger.positions = [];
    },
  ],
])('the auditor finds in %s: %j', (_, kinds, change) => {
  const told = story();
  change(told);
  expect([...new Set(audit(told.evidence).map(({ kind }) => kind))]).toEqual(kinds);
});
