import type { Clock } from '../../core/clock.ts';
import type { Exchange, Transport } from '../http-exchange.ts';
import type { Venue, VenueConnection } from '../venue.ts';
import { isRow, readJson } from './fields.ts';
import { lookUp } from './lookup.ts';
import { readTradeReply } from './trade-reply.ts';
import { tradeRequest, unsupported } from './trade-request.ts';

/** MetaTrader 4 and 5 through MetaApi's REST API. It deduplicates nothing: two sends are two trades. */
export function metatrader(connection: VenueConnection, transport: Transport, clock: Clock): Venue {
  const root = `${connection.baseUrl}/users/current/accounts/${encodeURIComponent(connection.accountId)}`;

  async function call(path: string, untilMs: number, body?: object): Promise<Exchange> {
    const timeoutMs = Math.min(connection.timeoutMs, untilMs - clock.nowMs());
    if (timeoutMs <= 0) return { kind: 'unsent', cause: 'no time was left' };
    const answer = await transport({
      method: body ? 'POST' : 'GET',
      url: root + path,
      headers: { 'auth-token': connection.token, accept: 'application/json', 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      timeoutMs,
    });
    // An error's message is stored and shown, and a venue may quote the request in it.
    const mayQuote = answer.kind === 'answered' && answer.status !== 200;
    return mayQuote ? { ...answer, body: answer.body.replaceAll(connection.token, '[token]') } : answer;
  }

  return {
    unsupported,

    async checkLogin(untilMs) {
      const answer = await call('/account-information', untilMs);
      if (isRow(payloadOf(answer))) return { kind: 'ok' };
      const refused = answer.kind === 'answered' && [400, 401, 403, 404].includes(answer.status);
      const message = describe('/account-information', answer);
      if (refused) return { kind: 'refused', message: `${message} Check baseUrl, accountId and token.` };
      return { kind: 'unreachable', message };
    },

    async place({ ref, terms }, untilMs) {
      return readTradeReply(await call('/trade', untilMs, tradeRequest(ref, terms)), terms);
    },

    lookUp(wanted, untilMs) {
      const readList = async (path: string) => {
        const answer = await call(path, untilMs);
        const rows = payloadOf(answer);
        return Array.isArray(rows) && rows.every(isRow) ? rows : describe(path, answer);
      };
      return lookUp(readList, wanted, clock.nowMs());
    },
  };
}

const payloadOf = (answer: Exchange): unknown =>
  answer.kind === 'answered' && answer.status === 200 ? readJson(answer.body) : undefined;

function describe(path: string, answer: Exchange): string {
  if (answer.kind !== 'answered') return `GET ${path} failed (${answer.cause}).`;
  return answer.status === 200
    ? `GET ${path} gave an unreadable answer.`
    : `GET ${path} answered HTTP ${answer.status}.`;
}
