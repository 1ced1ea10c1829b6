import type { Reading, VenueConnection, Verdict } from '../../domain/venue.ts';
import type { HttpResult } from '../../platform/http-exchange.ts';
import { excerpt } from '../../platform/text.ts';
import { integer, isRow, readJson, text } from '../fields.ts';
import { describeFailure, type HttpCall, withoutSecrets } from '../http-call.ts';
import type { Apis } from './sdk.ts';

/** One SDK call: what it returned, if it did, and what happened on the wire. */
export type Answer<T> = { exchange: HttpResult } & ({ ok: true; value: T } | { ok: false; cause?: string });

export type Ask = <T>(request: (apis: Apis) => Promise<T>) => Promise<Answer<T>>;

const MAX_CAUSE_CHARACTERS = 200;

/** The form of Alpaca's ids for orders and assets. */
export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** The SDK builds requests and reads models. Our transport carries them, as only it can prove that one never left. */
export function asker({ baseUrl, secrets }: VenueConnection, call: HttpCall, untilMs: number): Ask {
  return async (request) => {
    const { apis } = await import('./sdk.ts');
    let exchange: HttpResult | undefined;

    const fetchApi: typeof fetch = async (url, { method = 'GET', headers, body } = {}) => {
      const sent = {
        method,
        url: String(url),
        headers: Object.fromEntries(new Headers(headers)),
        body: body?.toString(),
      };
      exchange = await call(sent, untilMs);
      if (exchange.kind !== 'answered') throw new Error(exchange.cause);
      return new Response(exchange.body || null, {
        status: exchange.status,
        headers: { 'content-type': 'application/json' },
      });
    };
    try {
      // People copy the endpoint with its version from Alpaca's dashboard.
      const value = await request(
        apis({ basePath: baseUrl.replace(/\/v2$/, ''), keyId: secrets.keyId, secret: secrets.secretKey, fetchApi }),
      );
      if (!exchange) throw new Error('The SDK made no request');
      return { ok: true, value, exchange };
    } catch (error) {
      const cause = excerpt(withoutSecrets(String(error), secrets), MAX_CAUSE_CHARACTERS);
      return {
        ok: false,
        cause,
        exchange: exchange ?? { kind: 'unsent', cause: `the request could not be built: ${cause}` },
      };
    }
  };
}

export const readingOf = <T>(what: string, answer: Answer<T>): Reading<T> =>
  answer.ok
    ? { kind: 'read', value: answer.value }
    : { kind: 'failed', message: describeFailure(what, answer.exchange, answer.cause) };

/** `numericCode` is there only if the error is Alpaca's own, not a proxy's. */
export function errorIn({ status, body }: HttpResult & { kind: 'answered' }): Verdict {
  const json = readJson(body);
  const error = isRow(json) ? json : {};
  return { numericCode: integer(error.code), message: text(error.message) ?? `The venue answered HTTP ${status}.` };
}

export const isNotFound = ({ exchange }: Answer<unknown>): boolean =>
  exchange.kind === 'answered' && exchange.status === 404 && errorIn(exchange).numericCode !== undefined;
