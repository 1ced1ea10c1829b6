import * as z from 'zod/mini';
import { isoTime } from '../core/clock.ts';
import type { Decimal } from '../core/decimal.ts';
import { decodeTime } from '../core/ids.ts';
import { DAY_MS } from '../core/timing.ts';
import { readBody } from '../http/body.ts';
import { json, type Reply } from '../http/reply.ts';
import { instant, object, optional, positiveDecimal, text, validate } from '../http/schema.ts';
import { type Struck, strike } from './faults.ts';
import { isTriggered, match } from './matching.ts';
import { MARKET_TYPES, type PaperOrder, PENDING_TYPES } from './model.ts';
import { type PaperRequest, paperError } from './paper-request.ts';

const oneOf = <const T extends readonly string[]>(names: T) => z.enum(names, `must be one of ${names.join(', ')}`);

const TradeBody = object({
  actionType: oneOf([...MARKET_TYPES, ...PENDING_TYPES]),
  symbol: text(64),
  volume: positiveDecimal,
  openPrice: optional(positiveDecimal),
  stopLimitPrice: optional(positiveDecimal),
  stopLoss: optional(positiveDecimal),
  takeProfit: optional(positiveDecimal),
  clientId: optional(text(26)),
  comment: optional(text(26)),
  fillingModes: optional(z.array(oneOf(['ORDER_FILLING_FOK', 'ORDER_FILLING_IOC', 'ORDER_FILLING_RETURN']))),
  expiration: optional(
    object({ type: oneOf(['ORDER_TIME_GTC', 'ORDER_TIME_DAY', 'ORDER_TIME_SPECIFIED']), time: optional(instant) }),
  ),
});
type Trade = z.infer<typeof TradeBody>;

const CODES = {
  REJECT: [10006, 'Request rejected'],
  PLACED: [10008, 'Order placed'],
  DONE: [10009, 'Request completed'],
  DONE_PARTIAL: [10010, 'Only part of the request was completed'],
  INVALID: [10013, 'Unknown symbol. Set its price to list it.'],
  INVALID_PRICE: [10015, 'Invalid price in the request'],
  INVALID_EXPIRATION: [10022, 'Invalid order expiration date in the request'],
} as const;

interface Execution {
  code: keyof typeof CODES;
  order?: PaperOrder;
}

const MAX_TICKET_CLASHES = 10;

/** Never deduplicates: the same request twice is two orders, as at a real broker. */
export async function trade({ event, book, clock, random }: PaperRequest): Promise<Reply> {
  const body = validate(TradeBody, readBody(event));
  const [faults, price] = await Promise.all([strike(book, 'trade'), book.price(body.symbol)]);
  const lost = faults.drop_request !== undefined || faults.hang?.execute === false;
  const answeredOtherwise = faults.return_code ?? faults.return_status;
  const executes = !lost && (answeredOtherwise === undefined || answeredOtherwise.execute === true);

  for (let clashes = 0; clashes < MAX_TICKET_CLASHES; clashes++) {
    const nowMs = clock.nowMs();
    const ticket = String(nowMs * 1000 + (decodeTime(random(4)) % 1000));
    const execution = executes ? execute(body, ticket, price, faults, nowMs) : undefined;
    const order = execution?.order;
    const { actionType, clientId } = body;
    const arrival = { time: isoTime(nowMs), actionType, clientId, orderId: order?.ticket, faults: Object.keys(faults) };

    const result = await book.table.write(
      { ...book.arrivalWrite(arrival, random(10)), if: 'absent' },
      ...(order ? book.orderWrites(undefined, order) : []),
    );
    // The arrival's id is ours alone, so finding it there means that the write landed and its reply was lost.
    if (!result.written && result.index > 0) continue;
    if (faults.hang) await clock.sleep(faults.hang.ms);
    return reply(execution, faults);
  }
  throw new Error('No free ticket was found');
}

function execute(body: Trade, ticket: string, price: Decimal | undefined, faults: Struck, nowMs: number): Execution {
  const { actionType: type, fillingModes = [], expiration, ...stated } = body;
  const endOfDayMs = (Math.floor(nowMs / DAY_MS) + 1) * DAY_MS;
  const pending = !MARKET_TYPES.some((market) => market === type);
  const placed: PaperOrder = {
    ...stated,
    openPrice: pending ? stated.openPrice : undefined,
    ticket,
    version: 1,
    type,
    state: 'PLACED',
    fills: [],
    placedAtMs: nowMs,
    expiresAtMs: expiration?.type === 'ORDER_TIME_DAY' ? endOfDayMs : expiration?.time,
    visibleAtMs: nowMs + (faults.show_late?.ms ?? 0),
  };

  if (price === undefined) return { code: 'INVALID' };
  const unpriced = (pending && !placed.openPrice) || (type.endsWith('_STOP_LIMIT') && !placed.stopLimitPrice);
  if (unpriced || isTriggered(placed, price)) return { code: 'INVALID_PRICE' };
  if (placed.expiresAtMs !== undefined && placed.expiresAtMs <= nowMs) return { code: 'INVALID_EXPIRATION' };

  const order = match(placed, price, nowMs, faults.partial_fill?.volume);
  if (order.state !== 'PARTIAL') return { code: order.state === 'FILLED' ? 'DONE' : 'PLACED', order };
  if (fillingModes[0] === 'ORDER_FILLING_FOK') return { code: 'REJECT' };
  const dropsRest = fillingModes[0] === 'ORDER_FILLING_IOC';
  return { code: 'DONE_PARTIAL', order: dropsRest ? { ...order, state: 'CANCELED', doneAtMs: nowMs } : order };
}

function reply(execution: Execution | undefined, faults: Struck): Reply {
  const order = execution?.order;
  const ids = { orderId: order?.ticket, positionId: order?.fills.length ? order.ticket : undefined };
  const message = 'The paper venue was told to answer this way.';
  if (!faults.drop_request && !faults.drop_reply) {
    if (faults.return_status) return paperError(faults.return_status.status, message);
    if (faults.return_code) {
      const { numericCode, stringCode = `CODE_${numericCode}` } = faults.return_code;
      return json(200, { numericCode, stringCode, message, ...ids });
    }
    if (execution) {
      const [numericCode, words] = CODES[execution.code];
      return json(200, { numericCode, stringCode: `TRADE_RETCODE_${execution.code}`, message: words, ...ids });
    }
  }
  // A function cannot cut its caller's connection, so this is what a gateway says when it hears nothing.
  return json(504, { message: 'Gateway Timeout' });
}
