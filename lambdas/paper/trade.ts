import { checkedTrade, TradeBody } from '../api/metatrader/trade-body.ts';
import { json, type Reply } from '../api/reply.ts';
import { readBody } from '../api/request.ts';
import { validate } from '../api/schema.ts';
import { isoTime } from '../platform/clock.ts';
import { CODES, type Execution, execute } from './actions.ts';
import { type Struck, strike } from './faults.ts';
import { type PaperRequest, paperError, tickets } from './paper-request.ts';
import { positionIdOf } from './wire.ts';

const MAX_RACES = 20;
const MAX_LABEL_CHARACTERS = 26;

/** Never deduplicates: the same request twice is two trades, as at a real broker. */
export async function trade(request: PaperRequest): Promise<Reply> {
  const { event, book, clock, random } = request;
  const body = checkedTrade(validate(TradeBody, readBody(event)));
  const { actionType, clientId = '', comment = '' } = body;
  if (clientId.length + comment.length > MAX_LABEL_CHARACTERS)
    return paperError(400, `clientId and comment share ${MAX_LABEL_CHARACTERS} characters.`);

  const faults = await strike(book, 'trade');
  const lost = faults.drop_request !== undefined || faults.hang?.execute === false;
  const answeredOtherwise = faults.return_code ?? faults.return_status;
  const executes = !lost && (answeredOtherwise === undefined || answeredOtherwise.execute === true);

  for (let races = 0; races < MAX_RACES; races++) {
    const nowMs = clock.nowMs();
    const execution = executes ? await execute(body, { book, faults, nowMs, ticket: tickets(request) }) : undefined;
    const arrival = { time: isoTime(nowMs), actionType, clientId: body.clientId, faults: Object.keys(faults) };
    const result = await book.table.write(
      book.arrivalWrite(arrival, random(10)),
      ...(execution?.changes ?? []).flatMap((change) => book.writes(change)),
    );
    // The arrival's id is ours alone, so finding it there means that the write landed and its reply was lost.
    if (!result.written && result.index > 0) continue;
    if (faults.hang) await clock.sleep(faults.hang.ms);
    return reply(execution, faults);
  }
  throw new Error('The book kept changing');
}

function reply(execution: Execution | undefined, faults: Struck): Reply {
  const order = execution?.changes?.[0]?.[1];
  const ids = { orderId: order?.ticket, positionId: order && positionIdOf(order) };
  const message = 'The paper venue was told to answer this way.';
  if (!faults.drop_request && !faults.drop_reply) {
    if (faults.return_status) return paperError(faults.return_status.status, message);
    if (faults.return_code) {
      const { numericCode, stringCode = `CODE_${numericCode}` } = faults.return_code;
      return json(200, { numericCode, stringCode, message, ...ids });
    }
    if (execution) {
      const [numericCode, words] = CODES[execution.code];
      return json(200, {
        numericCode,
        stringCode: `TRADE_RETCODE_${execution.code}`,
        message: execution.message ?? words,
        ...ids,
      });
    }
  }
  // A function cannot cut its caller's connection, so this is what a gateway says when it hears nothing.
  return json(504, { message: 'Gateway Timeout' });
}
