/** One call of each kind. `$n` in a path stands for the id that the nth call answered with. */
const ORDER = { symbol: 'EURUSD', side: 'buy', quantity: '10' };
const RESTING = { ...ORDER, type: 'limit', limitPrice: '1.05' };
const ORDERS = 'POST /v1/accounts/{accountId}/orders';
const account = { accountId: '$0' };

export const SCENARIO = [
  [
    'POST /v1/accounts',
    {},
    {
      name: 'desk',
      venue: { type: 'alpaca', baseUrl: 'http://127.0.0.1:9', keyId: 'format-key-id', secretKey: 'format-secret' },
    },
  ],
  [ORDERS, account, { ...RESTING, timeInForce: 'day', stopLoss: '1.01', takeProfit: '1.2', comment: 'note' }],
  [ORDERS, account, { ...ORDER, clientOrderId: 'signal' }, 'no header'],
  [ORDERS, account, RESTING],
  ['PATCH /v1/orders/{id}', { id: '$3' }, { limitPrice: '1.04' }],
  ['POST /v1/orders/{id}/replace', { id: '$3' }, { quantity: '5' }],
  ['POST /v1/orders/{id}/cancel', { id: '$1' }, {}],
  [
    'POST /v1/accounts/{accountId}/positions/{positionId}/close',
    { ...account, positionId: 'EURUSD' },
    { quantity: '1', clientOrderId: 'signal' },
    'no header',
  ],
  [
    'POST /mt5/{id}/trade',
    { id: '$0' },
    { actionType: 'ORDER_TYPE_SELL', symbol: 'AAPL', volume: 2, clientId: 'a_b_c' },
    'no header',
  ],
  ['POST /v1/accounts/{accountId}/liquidate', account, { symbol: 'EURUSD' }],
  ['POST /v1/batches', {}, { orders: [{ ...account, ...ORDER, stage: 1 }] }],
  ['POST /v1/agent-keys', {}, { accountIds: ['$0'], limits: { symbols: ['EURUSD'], maxQuantity: '5' } }],
  ['POST /users/current/provisioning-profiles', {}, { name: 'shared', venue: { type: 'alpaca' } }],
  ['POST /v1/idempotency-keys/void', {}, { key: 'burnt' }],
];

/** Makes the calls in turn. Gives each one's id, and whether it was a replay. */
export async function play(call) {
  const answers = [];
  for (const [index, [route, path, body, keyless]] of SCENARIO.entries()) {
    const filled = JSON.parse(JSON.stringify({ path, body }).replace(/\$(\d+)/g, (_, n) => answers[n].subject));
    const answer = await call(route, { ...filled, key: keyless ? undefined : `key-${index}` });
    const { order, id, operationId, outcome, voided } = answer.body;
    answers.push({
      subject: order?.id ?? id,
      operationId,
      ref: order?.ref,
      outcome,
      voided,
      replayed: answer.replayed,
    });
  }
  return answers;
}
