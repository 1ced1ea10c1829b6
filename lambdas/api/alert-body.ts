import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type * as z from 'zod/mini';
import { apiKeyWithin, maskApiKeys } from '../accounts/credentials/api-key.ts';
import { SIDES } from '../domain/terms.ts';
import type { Alert } from '../orders/alerts/alert.ts';
import { type Refusal, refuse, refuseField, refuseFields } from '../platform/refusal.ts';
import { excerpt } from '../platform/text.ts';
import { ORDER, orderIntent, split } from './order-body.ts';
import { asRefusal, Refused } from './reply.ts';
import { bodyBytes, type KeySource, parseJson } from './request.ts';
import { blankAsAbsent, choice, instant, object, text, validate } from './schema.ts';

/** Reads an alert. Its key is in its body, as TradingView cannot send a header, and no secret leaves this file unmasked. */

const { side: _side, ...ORDER_FIELDS } = ORDER;

export const AlertBody = object({
  key: text(255),
  id: blankAsAbsent(text(255)),
  time: instant,
  action: choice([...SIDES, 'close', 'cancel']),
  ...ORDER_FIELDS,
});

const NO_ALERT_KEY = refuse('unauthorized', 'Send a valid alert key as "key" in the body.');

/** Latin-1 keeps every byte as it is, so a body that is not UTF-8 is still refused as such. */
const rawBody = (event: APIGatewayProxyEventV2): string => Buffer.from(bodyBytes(event)).toString('latin1');

export const ALERT_KEY: KeySource = {
  unauthorized: NO_ALERT_KEY,
  /** The key is found even in a body that is not JSON, so that its owner can be told what is wrong. */
  find(event) {
    const key = apiKeyWithin(rawBody(event));
    // With no key in it, the body may be TradingView's default message, and that is the better thing to say.
    if (key === undefined) parseAlertJson(maskedBody(event));
    return key;
  },
};

/** An alert's body as it came, but for its secrets. No error, log or stored field that is made from it can hold one. */
export const maskedBody = (event: APIGatewayProxyEventV2): string => maskApiKeys(rawBody(event));

export function readAlert(event: APIGatewayProxyEventV2): Alert | Refusal {
  const masked = maskedBody(event);
  try {
    const unfilled = unfilledPlaceholder(masked);
    if (unfilled) return unfilled;
    const body = validate(AlertBody, parseAlertJson(masked));
    return body.key === maskApiKeys(ALERT_KEY.find(event) ?? '')
      ? alertOf(body)
      : refuseField('key', 'must be the alert key alone, and the first key in the body');
  } catch (error) {
    return asRefusal(error);
  }
}

const inUtf8 = (latin1: string): string => Buffer.from(latin1, 'latin1').toString();

/** As in `{{ticker}}` or `{{plot("Stop")}}`, with the member whose value it begins, if there is one. */
const PLACEHOLDER = /(?:"(\w{1,40})"\s{0,8}:\s{0,8}"?)?(\{\{\s{0,8}[\w.]{1,60}(?:\([^)]{0,60}\))?\s{0,8}\}{0,2})/;

/** It is looked for before the body is parsed, as one that stands without quotes would only be called bad JSON. */
function unfilledPlaceholder(masked: string): Refusal | undefined {
  const [, field = 'body', placeholder] = PLACEHOLDER.exec(masked) ?? [];
  if (placeholder === undefined) return undefined;
  const advice = placeholder.includes('strategy.')
    ? "Check its spelling, and that the alert is on a strategy's order fills"
    : "Check its spelling, and that it is in the alert's Message box";
  return refuseField(
    field,
    `has the placeholder ${excerpt(inUtf8(placeholder), 80)}, which was not filled in. ${advice}`,
  );
}

/** What a web page or a word processor does to JSON, and a parser's own message does not make plain. */
const MISHAPS: [sign: RegExp, advice: string][] = [
  [/[“”„]/, 'It has curly quotes. Type straight ones (") in their place.'],
  [
    /[\u00a0\u200b\u202f]/,
    'It has a non-breaking or invisible space, as text from a web page often does. Type it anew.',
  ],
  [/^\s*[^\s{]/, "The alert's message must be the JSON alone, with no other text."],
  [/,\s*\}\s*$/, 'Take out the comma after the last field.'],
];

function parseAlertJson(masked: string): unknown {
  try {
    return parseJson(Buffer.from(masked, 'latin1'));
  } catch (error) {
    const refusal = asRefusal(error);
    const [, advice] = MISHAPS.find(([sign]) => sign.test(inUtf8(masked).trim())) ?? [];
    throw new Refused(advice ? { ...refusal, detail: `${refusal.detail} ${advice}` } : refusal);
  }
}

function alertOf(body: z.infer<typeof AlertBody>): Alert | Refusal {
  const { key: _key, id, time: firedAtMs, action, ...order } = body;
  if (action === 'buy' || action === 'sell') {
    const { accountId: _none, ...intent } = orderIntent('', { ...order, side: action });
    return { ...intent, id, firedAtMs, action: 'place' };
  }

  // Dropped, a `quantity` would close more than was asked for.
  const { symbol, comment, sendBy, ...others } = order;
  const message = `must be left out of a ${action}, which acts on all ${action === 'close' ? 'positions' : 'working orders'} in the symbol`;
  const errors = Object.entries(others).flatMap(([field, value]) => (value === undefined ? [] : [{ field, message }]));
  return errors.length > 0
    ? refuseFields(errors)
    : { ...split({ comment, sendBy }).common, id, firedAtMs, action, symbol };
}
