import { RefusedError } from './errors.ts';
import { alarm, retryAfterMs } from './timing.ts';
import type { Problem } from './types.ts';

export interface Reply<T = unknown> {
  status: number;
  headers: Headers;
  /** Undefined for a 204. */
  body: T;
}

/** What one request came to. `unclear` is anything that leaves open whether it took effect. */
export type Attempt =
  | { kind: 'answered'; reply: Reply }
  | { kind: 'refused'; error: RefusedError }
  | { kind: 'unclear'; why: string; notBeforeMs: number; cause?: unknown; code?: string };

export interface HttpCall {
  send(signal: AbortSignal): Promise<Response>;
  /** Whether a success has what this call's answer must, and so is not some proxy's page. A 204 has no `body`. */
  recognises(body: Fields | undefined): boolean;
}

export type Fields = Record<string, unknown>;

/** The timeout covers the body too: a reply that stalls or is cut off is no answer, whatever its status. */
export async function attempt(exchange: HttpCall, timeoutMs: number, signal?: AbortSignal): Promise<Attempt> {
  const cutOff = new AbortController();
  const clear = alarm(timeoutMs, signal, () => cutOff.abort());
  try {
    const response = await exchange.send(cutOff.signal);
    return judge(exchange, response, fieldsIn(await response.text()));
  } catch (cause) {
    const why = cutOff.signal.aborted ? `no answer in ${Math.round(timeoutMs)} ms` : `no answer (${rootOf(cause)})`;
    return { kind: 'unclear', why, notBeforeMs: 0, cause };
  } finally {
    clear();
  }
}

function judge({ recognises }: HttpCall, { status, ok, headers }: Response, body: Fields | undefined): Attempt {
  const problem = problemIn(status, body);
  const unclear = (why: string, notBeforeMs = retryAfterMs(headers.get('retry-after'))): Attempt => ({
    kind: 'unclear',
    why,
    notBeforeMs,
    cause: body,
    code: status >= 400 ? problem.code : undefined,
  });

  // A 429 that names a risk limit is a refusal: to wait it out would place the order up to a minute late.
  const isThrottled = status === 429 && body?.limit === undefined;
  if (status >= 500 || status === 408 || isThrottled || problem.code === 'idempotency_in_flight')
    return unclear(`HTTP ${status} (${problem.detail})`);
  // A 424 is a rejection, which is an outcome like any other.
  if (ok || status === 424) {
    const whole = (status === 204 || body) && recognises(body) && (ok || body?.outcome === 'rejected');
    return whole
      ? { kind: 'answered', reply: { status, headers, body } }
      : unclear(`HTTP ${status}, with a body that is not Orderonce's`);
  }
  if (status >= 400) return { kind: 'refused', error: new RefusedError(status, problem) };
  // A browser shows a redirect as status 0. Asking again would only get the same one.
  return unclear('a redirect, which is not followed; check the URL', Number.POSITIVE_INFINITY);
}

function fieldsIn(text: string): Fields | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** MetaTrader-style routes and the gateway say `message`, and the gateway has no code. */
const problemIn = (status: number, body: Fields = {}): Problem => ({
  ...body,
  code: String(body.code ?? `http_${status}`),
  detail: String(body.detail ?? body.message ?? 'No reason was given.'),
});

/** Node says only "fetch failed", and keeps the reason underneath. */
function rootOf(error: unknown): string {
  const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
  return cause?.code ?? cause?.message ?? message;
}
