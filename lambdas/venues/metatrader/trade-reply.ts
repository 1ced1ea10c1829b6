import type { Terms } from '../../orders/terms.ts';
import type { Exchange } from '../http-exchange.ts';
import type { Report, SendResult, Verdict } from '../venue.ts';
import { integer, isRow, type Row, readJson, text, ticket } from './fields.ts';
import { classOf, PLACED } from './return-codes.ts';

/** MetaApi's own refusals, made before a request goes to the broker. The same status from a proxy proves nothing. */
const API_REFUSALS: Record<number, string> = {
  400: 'ValidationError',
  401: 'UnauthorizedError',
  403: 'ForbiddenError',
  404: 'NotFoundError',
};

export function readTradeReply(exchange: Exchange, terms: Terms): SendResult {
  if (exchange.kind === 'unsent') {
    return { kind: 'not_sent', verdict: { message: `The venue could not be reached (${exchange.cause}).` } };
  }
  if (exchange.kind === 'lost') {
    return { kind: 'unclear', verdict: { message: `The venue's answer was lost (${exchange.cause}).` } };
  }

  const { status, retryAfterMs } = exchange;
  const json = readJson(exchange.body);
  const reply = isRow(json) ? json : {};
  const verdict: Verdict = {
    numericCode: integer(reply.numericCode),
    stringCode: text(reply.stringCode) ?? text(reply.error),
    message: text(reply.message) ?? `The venue answered HTTP ${status}.`,
  };
  if (status === 429) return { kind: 'not_sent', retryAfterMs, verdict };
  if (status === 200 || (status === 400 && verdict.numericCode !== undefined)) return byCode(reply, verdict, terms);
  return { kind: status in API_REFUSALS && reply.error === API_REFUSALS[status] ? 'refused' : 'unclear', verdict };
}

function byCode(reply: Row, verdict: Verdict, terms: Terms): SendResult {
  const ids = { venueOrderId: ticket(reply.orderId), positionId: ticket(reply.positionId) };
  const accepted = (report: Report): SendResult => ({ kind: 'accepted', verdict, report: { ...ids, ...report } });

  switch (classOf(verdict.numericCode)) {
    case 'applied': {
      if (terms.type !== 'market') return accepted({ status: 'acknowledged', filledQuantity: '0' });
      // "Done" with a ticket, as opposed to "placed" or "done in part", is the venue's word that all of it filled.
      const done = verdict.numericCode !== PLACED && (ids.venueOrderId ?? ids.positionId) !== undefined;
      return accepted(done ? { status: 'filled', filledQuantity: terms.quantity } : { status: 'acknowledged' });
    }
    case 'partial':
      return accepted({ status: 'partially_filled' });
    case 'rejected':
      return { kind: 'refused', verdict };
    case 'never_sent':
      return { kind: 'not_sent', verdict };
    // "No changes" answers a modification. Of a new order it proves nothing.
    case 'no_change':
    case 'unknown':
      return { kind: 'unclear', verdict };
  }
}
