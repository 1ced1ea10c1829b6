import type { Report } from '../../model/report.ts';
import { unanswered } from '../caller.ts';
import { integer, isRow, type Row, readJson, text, ticket } from '../fields.ts';
import type { Exchange } from '../http-exchange.ts';
import type { Command, SendResult, Verdict } from '../venue.ts';
import { legsAt } from './legs.ts';
import { classOf, MAY_BE_MISSING, TEMPORARY } from './return-codes.ts';

/** MetaApi's own refusals, made before a request goes to the broker. The same status from a proxy proves nothing. */
const API_REFUSALS: Record<number, string> = {
  400: 'ValidationError',
  401: 'UnauthorizedError',
  403: 'ForbiddenError',
  404: 'NotFoundError',
};

export function readTradeReply(exchange: Exchange, command: Command): SendResult {
  if (exchange.kind !== 'answered') return unanswered(exchange);
  const { status, retryAfterMs } = exchange;
  const json = readJson(exchange.body);
  const reply = isRow(json) ? json : {};
  const verdict: Verdict = {
    numericCode: integer(reply.numericCode),
    stringCode: text(reply.stringCode) ?? text(reply.error),
    message: text(reply.message) ?? `The venue answered HTTP ${status}.`,
  };
  // A second send here is a second trade, so a 429 counts only in a rate limiter's own words.
  const throttled = status === 429 && /too ?many ?requests/i.test(`${reply.error} ${reply.message}`);
  if (throttled) return { kind: 'not_sent', retryAfterMs, verdict };
  if (status === 200 || (status === 400 && verdict.numericCode !== undefined)) return byCode(reply, verdict, command);
  const refused = status in API_REFUSALS && reply.error === API_REFUSALS[status];
  // A login that has lapsed will be renewed, and the order is no more wanted then.
  if (refused && command.kind === 'cancel' && (status === 401 || status === 403))
    return { kind: 'refused', temporary: true, verdict };
  return refused ? { kind: 'refused', verdict, missing: status === 404 } : { kind: 'unclear', verdict };
}

function byCode(reply: Row, verdict: Verdict, command: Command): SendResult {
  const ids = { venueOrderId: ticket(reply.orderId), positionId: ticket(reply.positionId) };
  const leavesOrder = command.kind === 'place' || command.kind === 'close';
  const codeClass = classOf(verdict.numericCode, command.kind);
  if (command.kind === 'amend' && command.firstOfTwo && (codeClass === 'applied' || codeClass === 'no_change'))
    return { kind: 'part_done', verdict };
  switch (codeClass) {
    case 'applied':
      if (!leavesOrder) return { kind: 'accepted', verdict };
      return {
        kind: 'accepted',
        verdict,
        report: { ...ids, ...whenDone(command, (ids.venueOrderId ?? ids.positionId) !== undefined) },
      };
    case 'provisional': {
      // On MT4, the ticket in the reply to a close is the opening order's.
      const isNew = command.kind === 'place' || (command.kind === 'close' && ids.venueOrderId !== command.positionId);
      return { kind: 'unclear', verdict, provisional: true, venueOrderId: isNew ? ids.venueOrderId : undefined };
    }
    case 'partial':
      return leavesOrder
        ? { kind: 'accepted', verdict, report: { ...ids, status: 'partially_filled' } }
        : { kind: 'unclear', verdict };
    case 'no_change':
      return { kind: 'no_change', verdict };
    case 'rejected':
      return {
        kind: 'refused',
        verdict,
        missing: MAY_BE_MISSING.includes(verdict.numericCode),
        temporary: TEMPORARY.includes(verdict.numericCode),
      };
    case 'never_sent':
      return { kind: 'not_sent', verdict };
    case 'unknown':
      return { kind: 'unclear', verdict };
  }
}

/** "Done" with a ticket, as opposed to "done in part", is the venue's word that a market order filled whole. */
function whenDone(command: Command & { kind: 'place' | 'close' }, hasTicket: boolean): Report {
  if (command.kind === 'close')
    return hasTicket ? { status: 'filled', filledQuantity: command.quantity } : { status: 'acknowledged' };
  const { terms } = command;
  if (terms.type !== 'market') return { status: 'acknowledged', filledQuantity: '0', legs: legsAt(terms, 'waiting') };
  return hasTicket
    ? { status: 'filled', filledQuantity: terms.quantity, legs: legsAt(terms, 'working') }
    : { status: 'acknowledged' };
}
