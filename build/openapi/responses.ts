import * as z from 'zod';
import type { ZodOpenApiResponseObject } from 'zod-openapi';
import * as api from '../../lambdas/api/responses.ts';
import type { Docs } from '../../lambdas/api/route.ts';
import * as paper from '../../lambdas/paper/responses.ts';

type Content = Record<string, z.ZodType>;
type Responses = Record<string, ZodOpenApiResponseObject>;

const { GatewayError, MetaApiError, Problem, STATUS_OF_CODE } = api;
const JSON_TYPE = 'application/json';
const PROBLEM_JSON = 'application/problem+json';

const HEADERS = {
  'Idempotent-Replayed': z
    .literal('true')
    .describe('Present when the key had been used for this same request. Nothing was done again.'),
  Location: z.string().describe('The path at which to read it.'),
  'Retry-After': z.number().meta({ type: 'integer', description: 'Seconds to wait before asking again.' }),
  'WWW-Authenticate': z.literal('Bearer').describe('The scheme to use.'),
};
type Header = keyof typeof HEADERS;

const NAMED_HEADERS = Object.fromEntries(
  Object.entries(HEADERS).map(([id, schema]) => [
    id,
    schema.optional().meta({ header: { id, description: schema.description } }),
  ]),
);

const response = (
  description: string,
  content?: Content,
  headers: Header[] = [],
  id?: string,
): ZodOpenApiResponseObject => ({
  id,
  description,
  headers:
    headers.length > 0 ? z.object(Object.fromEntries(headers.map((name) => [name, NAMED_HEADERS[name]]))) : undefined,
  content: content && Object.fromEntries(Object.entries(content).map(([type, schema]) => [type, { schema }])),
});

const nextCursor = z.string().nullable().describe('The `cursor` of the next page. Stop at null, not at a short page.');

/** As in `Order`, `Order[]` or `Page<Order>`. */
function schemaNamed(name: string): z.ZodType {
  if (name.endsWith('[]')) return z.array(schemaNamed(name.slice(0, -2)));
  if (name.startsWith('Page<')) return z.strictObject({ items: z.array(schemaNamed(name.slice(5, -1))), nextCursor });
  return { ...api, ...paper }[name] as z.ZodType;
}

export function responsesOf({ outcome, responses }: Docs, isKeyed: boolean): Responses {
  const replayed: Header[] = isKeyed ? ['Idempotent-Replayed'] : [];
  const answer = (schema: string, description: string, ...headers: Header[]) =>
    response(description, { [JSON_TYPE]: schemaNamed(schema) }, [...headers, ...replayed]);
  if (!outcome && !responses) return { 204: response('Done.', undefined, replayed) };

  // The statuses that `submissionReply` gives.
  const all: Responses = {};
  if (outcome) {
    all[200] = answer(outcome, 'Settled: `applied`, `partial` or `no_change`.');
    if (outcome.startsWith('Placement'))
      all[201] = answer(outcome, 'At the venue: `applied` or `partial`.', 'Location');
    const unsettled = '`pending` or `unknown`. It settles by itself: read `Location`, or retry with the same key.';
    all[202] = answer(outcome, unsettled, 'Location', 'Retry-After');
    const rejected = '`rejected`: proven not to have happened. A fresh attempt needs a new key.';
    all[424] = response(rejected, { [PROBLEM_JSON]: schemaNamed(`Rejected${outcome}`) }, replayed);
  }
  for (const [status, [schema, description, header]] of Object.entries(responses ?? {}))
    all[status] = answer(schema, description, ...(header ? [header] : []));
  return all;
}

/** Each family of routes has its own form of error. Where the gateway has the same status, it may be the one answering. */
const FORMS = {
  Problem: { own: { [PROBLEM_JSON]: Problem }, shared: { [PROBLEM_JSON]: Problem, [JSON_TYPE]: GatewayError } },
  MetaApi: { own: { [JSON_TYPE]: MetaApiError }, shared: { [JSON_TYPE]: z.union([MetaApiError, GatewayError]) } },
};
const SHARED_WITH_GATEWAY = [413, 429, 500, 502, 503];
const ERROR_HEADERS: Record<number, Header[]> = {
  401: ['WWW-Authenticate'],
  409: ['Retry-After'],
  429: ['Retry-After'],
  503: ['Retry-After'],
};

/** A read has no key, no body and no effect. */
const ONLY_FOR_CHANGES = ['409', '413', '422'];
const ONLY_FOR_READS = ['410'];

function codesOf(status: number): string {
  const codes = Object.keys(STATUS_OF_CODE).filter((code) => STATUS_OF_CODE[code] === status);
  const advice = status < 500 ? 'This request took no effect.' : 'Retry with the same key.';
  return `${advice} Codes with this status: ${codes.map((code) => `\`${code}\``).join(', ')}.`;
}

const gateway = { [JSON_TYPE]: GatewayError };
const GATEWAY_ERRORS = {
  429: response('Too many requests. Retry with the same key.', gateway, [], 'Throttled'),
  '5XX': response('It may or may not have taken effect. Retry with the same key.', gateway, [], 'GatewayFailure'),
};

const errorsIn = (form: keyof typeof FORMS) =>
  [...new Set(Object.values(STATUS_OF_CODE))].map((status) => {
    const content = FORMS[form][SHARED_WITH_GATEWAY.includes(status) ? 'shared' : 'own'];
    return [String(status), response(codesOf(status), content, ERROR_HEADERS[status], form + status)] as const;
  });
const ERRORS = { Problem: errorsIn('Problem'), MetaApi: errorsIn('MetaApi') };

export const errorResponses = (form: keyof typeof FORMS, isChange: boolean): Responses => ({
  ...GATEWAY_ERRORS,
  ...Object.fromEntries(
    ERRORS[form].filter(([status]) => !(isChange ? ONLY_FOR_READS : ONLY_FOR_CHANGES).includes(status)),
  ),
});

export const PAPER_ERRORS: Responses = {
  400: response('The request is not valid.', { [JSON_TYPE]: paper.PaperError }, [], 'Paper400'),
  401: response("The token is not this account's.", { [JSON_TYPE]: paper.PaperError }, [], 'Paper401'),
  ...GATEWAY_ERRORS,
};
