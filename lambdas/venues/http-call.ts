import type { Login, SendResult, VenueConnection } from '../domain/venue.ts';
import type { Clock } from '../platform/clock.ts';
import type { HttpRequest, HttpResult, Transport } from '../platform/http-exchange.ts';

/** What every adapter that speaks HTTP does alike. */

export type HttpCall = (request: Omit<HttpRequest, 'timeoutMs'>, untilMs: number) => Promise<HttpResult>;

/** A shorter one would be found in innocent text. */
const MIN_SECRET_LENGTH = 6;

export const withoutSecrets = (text: string, secrets: VenueConnection['secrets']): string =>
  Object.values(secrets)
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);

export function httpCaller(
  { timeoutMs: limitMs, secrets }: VenueConnection,
  transport: Transport,
  clock: Clock,
): HttpCall {
  return async (request, untilMs) => {
    const timeoutMs = Math.min(limitMs, untilMs - clock.nowMs());
    if (timeoutMs <= 0) return { kind: 'unsent', cause: 'no time was left' };
    const answer = await transport({ ...request, timeoutMs });
    if (answer.kind !== 'answered' || answer.status < 300) return answer;
    // An error's message is stored and shown, and a venue may quote the request in it.
    return { ...answer, body: withoutSecrets(answer.body, secrets) };
  };
}

export const unanswered = ({ kind, cause }: HttpResult & { kind: 'unsent' | 'lost' }): SendResult =>
  kind === 'unsent'
    ? { kind: 'not_sent', unreachable: true, verdict: { message: `The venue could not be reached (${cause}).` } }
    : { kind: 'unclear', verdict: { message: `The venue's answer was lost (${cause}).` } };

/** `cause` is why an answer could not be read, if that is known. */
export function describeFailure(what: string, answer: HttpResult, cause?: string): string {
  if (answer.kind !== 'answered') return `Reading ${what} failed (${answer.cause}).`;
  return answer.status === 200
    ? `Reading ${what} gave an unreadable answer${cause ? ` (${cause})` : ''}.`
    : `Reading ${what} answered HTTP ${answer.status}.`;
}

export function failedLogin(answer: HttpResult): Login {
  const message = describeFailure('the account', answer);
  const refused = answer.kind === 'answered' && [400, 401, 403, 404].includes(answer.status);
  return refused
    ? { kind: 'refused', message: `${message} Check the address and the secrets.` }
    : { kind: 'unreachable', message };
}
