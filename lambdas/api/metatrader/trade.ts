import { type BatchState, isBatch, outcomeOfSubmission, pointerTo, type Submission } from '../../domain/batch.ts';
import { isSettled, type Operation, type Outcome, outcomeOf } from '../../domain/operation.ts';
import { IS_EFFECTIVE, loggedOf } from '../../orders/views/submission.ts';
import { type CodeClass, classOf, POSITION_CLOSED } from '../../venues/metatrader/return-codes.ts';
import { json } from '../reply.ts';
import { openapi, type Request, type Route, type View } from '../route.ts';
import { liquidationRequest, operationRequest, type ParsedRequest, tradingRoute } from '../trading-route.ts';
import { ACCOUNT_PATH, accountIdIn } from './dialect.ts';
import { checkedTrade, NEEDS, TradeBody } from './trade-body.ts';
import { translate } from './translate.ts';

async function parse(request: Request<TradeBody>): Promise<ParsedRequest> {
  const trade = checkedTrade(request.body());
  const { actionType, clientId: clientOrderId, comment, allowDuplicate = false } = trade;
  const translation = translate(trade);
  const common = { accountId: await accountIdIn(request), clientOrderId, comment };
  if (translation.kind === 'close_symbol')
    return liquidationRequest(request.context, { ...translation, ...common }, allowDuplicate, actionType);
  const target = translation.kind === 'place' ? undefined : (trade.positionId ?? trade.orderId);
  const intent = { ...common, instruction: translation, allowDuplicate };
  return operationRequest(request.context, intent, target, actionType);
}

/** The code that stands for each outcome, where the venue gave none that does. */
const CODES: Record<Exclude<Outcome, 'pending'>, { numericCode: number; stringCode: string; classes: CodeClass[] }> = {
  applied: { numericCode: 10009, stringCode: 'TRADE_RETCODE_DONE', classes: ['applied', 'provisional'] },
  partial: { numericCode: 10010, stringCode: 'TRADE_RETCODE_DONE_PARTIAL', classes: ['partial'] },
  no_change: { numericCode: 10025, stringCode: 'TRADE_RETCODE_NO_CHANGES', classes: ['no_change'] },
  rejected: { numericCode: 10006, stringCode: 'TRADE_RETCODE_REJECT', classes: ['rejected', 'never_sent'] },
  unknown: { numericCode: 10012, stringCode: 'TRADE_RETCODE_TIMEOUT', classes: ['unknown'] },
};

/** A MetaApi client reads only the code, so the code must never say other than the outcome does. */
function codeFor(
  outcome: keyof typeof CODES,
  operation: Operation | undefined,
): { numericCode: number; stringCode: string } {
  const { classes, ...standard } = CODES[outcome];
  const { numericCode, stringCode } = operation?.verdict ?? {};
  const kind = operation?.instruction.kind ?? 'close';
  if (numericCode !== undefined && classes.includes(classOf(numericCode, kind)))
    return { numericCode, stringCode: stringCode ?? standard.stringCode };
  return outcome === 'no_change' && kind === 'close'
    ? { numericCode: POSITION_CLOSED, stringCode: 'TRADE_RETCODE_POSITION_CLOSED' }
    : standard;
}

/** One leg's "Request completed" must not speak for positions that are still open. */
function summaryOf({ batch, legs }: BatchState, message: string): string {
  const left = legs.filter((leg) => outcomeOf(leg) !== 'applied' && outcomeOf(leg) !== 'no_change');
  if (left.length === 0) return batch.shortfall ?? message;
  const state = left.every(isSettled) ? 'remain open' : 'may remain open';
  return [`${left.length} of ${legs.length} positions ${state}.`, left[0]?.verdict?.message, batch.shortfall]
    .filter(Boolean)
    .join(' ');
}

function answer(trade: Submission, withEffect: boolean): View<'TradeResult'> {
  const settled = outcomeOfSubmission(trade);
  // What is still queued is a cancel, or was put back in the instant since. Either may yet be sent.
  const outcome = settled === 'pending' ? 'unknown' : settled;
  const operation = isBatch(trade) ? (trade.legs.find((leg) => outcomeOf(leg) === outcome) ?? trade.legs[0]) : trade;
  const instruction = operation?.instruction;
  const subject = instruction && 'target' in instruction ? instruction.target : instruction;
  const message = operation
    ? (operation.verdict?.message ?? 'Being sent.')
    : 'There is no open position in this symbol.';
  return {
    ...codeFor(outcome, operation),
    message: isBatch(trade) ? summaryOf(trade, message) : message,
    orderId:
      operation?.report?.venueOrderId ?? (subject && 'venueOrderId' in subject ? subject.venueOrderId : undefined),
    positionId: subject && 'positionId' in subject ? subject.positionId : operation?.report?.positionId,
    outcome,
    is_effective: withEffect ? IS_EFFECTIVE[outcome] : undefined,
    operationId: pointerTo(trade),
  };
}

function tradeRoute(path: string, operationId: string, summary: string, withEffect = false): Route {
  const needs = Object.entries(NEEDS).map(([action, fields]) => `- \`${action}\`: ${fields.join(', ')}`);
  const docs = openapi({
    operationId,
    summary,
    body: ['MetaTraderRequest', `What each \`actionType\` needs:\n\n${needs.join('\n')}`],
    keyedBy: 'clientId',
    responses: { 200: ['TradeResult', 'For a rejection and an unknown too: read `outcome`.'] },
  });
  return tradingRoute(
    `POST ${path}/trade`,
    { access: 'trade', body: TradeBody, docs, parse },
    {
      name: 'metatrader',
      keyIsOptional: true,
      sendsNowOrNever: true,
      reply: async (_context, trade) => ({ ...json(200, answer(trade, withEffect)), logged: loggedOf(trade) }),
    },
  );
}

export const METATRADER_TRADES = [
  tradeRoute(ACCOUNT_PATH, 'trade', 'Trade'),
  tradeRoute('/mt4/{id}', 'tradeMt4', 'Trade, with `is_effective` in the answer (MT4)', true),
  tradeRoute('/mt5/{id}', 'tradeMt5', 'Trade, with `is_effective` in the answer (MT5)', true),
];
