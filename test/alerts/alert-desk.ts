import { BROKERS } from '../support/guarded-desk.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

export const BUY = { id: 'Long', action: 'buy', symbol: 'EURUSD', quantity: '10' };
export const CLOSE = { id: 'Exit', action: 'close', symbol: 'EURUSD' };
export const CANCEL = { ...CLOSE, action: 'cancel' };

/** As TradingView fills in `{{timenow}}`. */
export const timenow = (ms) => new Date(ms).toISOString().replace(/\.\d+/, '');

/** An alert key over some accounts, on a stack of its own. */
export async function alertDesk({ accounts = 1, venue = 'metatrader', settings = {}, ...keyRequest } = {}) {
  const stack = await inProcessStack({ settings });
  const desks = [];
  while (desks.length < accounts) desks.push(await stack.open(BROKERS[venue]({ nowMs: stack.clock.nowMs })));
  // A key keeps its accounts in this order.
  desks.sort((left, right) => (left.id < right.id ? -1 : 1));
  const made = await stack.post('/v1/alert-keys', { accountIds: desks.map(({ id }) => id), ...keyRequest });
  if (made.status !== 201) throw new Error(made.text);
  const { key, id: keyId } = made.body;

  const message = (fields) => ({ key, time: timenow(stack.clock.ms), ...fields });
  /** Sends an object as JSON, and a string as it is. */
  const deliver = (body, path = '/v1/alerts') =>
    stack.client(undefined).post(path, typeof body === 'string' ? Buffer.from(body) : body);
  return {
    stack,
    desks,
    desk: desks[0],
    key,
    keyId,
    message,
    deliver,
    fire: (fields) => deliver(message(fields)),
    /** Lets the workflows run, and gives each broker's open positions. */
    async held() {
      await stack.run(10_000);
      return desks.map(({ broker }) =>
        broker.ledger().positions.map(({ side, quantity, symbol }) => `${side} ${quantity} ${symbol}`),
      );
    },
    /** The refusals in the feed and in the audit log, oldest first. */
    async refusals() {
      const isRefusal = ({ type }) => type === 'alert.refused';
      return {
        feed: (await stack.events()).filter(isRefusal).map(({ data }) => data),
        audit: (await stack.get('/v1/audit?limit=200')).body.items.filter(isRefusal).reverse(),
      };
    },
  };
}
