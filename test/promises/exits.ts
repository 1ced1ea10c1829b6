import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { inProcessStack } from '../support/in-process-stack.ts';

export const BUY = { symbol: 'EURUSD', side: 'buy', quantity: '10' };
export const RESTING = { ...BUY, type: 'limit', limitPrice: '1.05' };
export const [SECOND, MINUTE] = [1_000, 60_000];

const BROKERS = {
  hedging: (options) => metaTraderBroker(options),
  netting: (options) => metaTraderBroker({ platform: 'netting', ...options }),
  mt4: (options) => metaTraderBroker({ platform: 'mt4', ...options }),
  alpaca: (options) => alpacaBroker(options),
};
export const VENUES = Object.keys(BROKERS);

/** One account at default settings, with the handles that a test of exits needs. */
export async function trader(venue, { broker: options = {}, tuning = {}, watcher = false } = {}) {
  const stack = await inProcessStack({ watcher });
  const broker = BROKERS[venue]({ nowMs: stack.clock.nowMs, ...options });
  const desk = await stack.open(broker, tuning);
  const isSettled = ({ outcome }) => outcome !== 'pending' && outcome !== 'unknown';
  return {
    stack,
    broker,
    desk,
    placed: async (body) => desk.read((await desk.place(body)).body.order),
    /** What the broker holds, by symbol. */
    held() {
      const held = {};
      for (const { symbol, side, quantity } of broker.ledger().positions)
        held[symbol] = (held[symbol] ?? 0) + (side === 'buy' ? quantity : -quantity);
      return held;
    },
    working: () => broker.ledger().orders.filter(({ state }) => state === 'working'),
    /** Lets the operation or batch in this answer settle with no word from the client. */
    async settled({ body }, ms = 20 * MINUTE) {
      await stack.run(ms, async () => isSettled(await stack.stored(body.idempotencyKey)));
      return stack.stored(body.idempotencyKey);
    },

    /** The next trade requests that match never reach the broker, and their senders wait out their timeouts. */
    lose(times = 1, matches = () => true) {
      const { transport } = stack.context;
      let left = times;
      stack.context.transport = async (request) => {
        if (request.method === 'GET' || !matches(`${request.method} ${request.url} ${request.body}`) || left-- <= 0)
          return transport(request);
        await stack.clock.sleep(request.timeoutMs);
        return { kind: 'lost', cause: 'no answer' };
      };
    },

    /** Until it is over, the broker answers everything with a 503, or with silence. */
    outage(ms, kind = '503') {
      const { transport } = stack.context;
      const untilMs = stack.clock.ms + ms;
      stack.context.transport = async (request) => {
        if (stack.clock.ms >= untilMs) return transport(request);
        if (kind === 'refused') return { kind: 'unsent', cause: 'ECONNREFUSED' };
        if (kind === '503') return { kind: 'answered', status: 503, body: '' };
        await stack.clock.sleep(request.timeoutMs);
        return { kind: 'lost', cause: 'no answer' };
      };
      return untilMs;
    },
  };
}

export const isCancel = (request) => /ORDER_CANCEL|^DELETE/.test(request);
