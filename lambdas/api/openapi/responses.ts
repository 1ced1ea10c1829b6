import * as z from 'zod';
import type { Components } from './components.ts';
import { type Answer, type Content, PROBLEM_JSON } from './description.ts';
import { GatewayError, MetaApiError, PaperError, Problem, STATUS_OF_CODE } from './schemas/errors.ts';

const JSON_TYPE = 'application/json';

const HEADERS = {
  'Idempotent-Replayed': {
    description: 'Present when the key had been used for this same request. Nothing was done again.',
    schema: { type: 'string', const: 'true' },
  },
  Location: { description: 'The path at which to read it.', schema: { type: 'string' } },
  'Retry-After': { description: 'Seconds to wait before asking again.', schema: { type: 'integer' } },
  'WWW-Authenticate': { description: 'The scheme to use.', schema: { type: 'string', const: 'Bearer' } },
};
type Header = keyof typeof HEADERS;

const response = (
  components: Components,
  description: string,
  content: Content | undefined,
  headers: Header[] = [],
): object => ({
  description,
  headers:
    headers.length > 0
      ? Object.fromEntries(headers.map((name) => [name, components.refer('headers', name, () => HEADERS[name])]))
      : undefined,
  content: content && components.content(content),
});

export function answerResponse(components: Components, answer: Answer, replays: boolean): object {
  const { description, schema, mediaType = JSON_TYPE, headers = [] } = answer;
  const content = schema && { [mediaType]: schema };
  return response(components, description, content, replays ? [...headers, 'Idempotent-Replayed'] : headers);
}

/** Each family of routes has its own form of error. Where the gateway has the same status, it may be the one answering. */
const FORMS = {
  Problem: { own: { [PROBLEM_JSON]: Problem }, shared: { [PROBLEM_JSON]: Problem, [JSON_TYPE]: GatewayError } },
  MetaApi: { own: { [JSON_TYPE]: MetaApiError }, shared: { [JSON_TYPE]: z.union([MetaApiError, GatewayError]) } },
};
const SHARED_WITH_GATEWAY = [413, 500, 502, 503];
const ERROR_HEADERS: Record<number, Header[]> = {
  401: ['WWW-Authenticate'],
  409: ['Retry-After'],
  503: ['Retry-After'],
};

function codesOf(status: number): string {
  const codes = Object.keys(STATUS_OF_CODE).filter((code) => STATUS_OF_CODE[code] === status);
  const advice = status < 500 ? 'This request took no effect.' : 'Retry with the same key.';
  return `${advice} Codes with this status: ${codes.map((code) => `\`${code}\``).join(', ')}.`;
}

function gatewayResponses(components: Components): object {
  const gateway = (name: string, description: string): object =>
    components.refer('responses', name, () => response(components, description, { [JSON_TYPE]: GatewayError }));
  return {
    429: gateway('Throttled', 'Too many requests. Retry with the same key.'),
    '5XX': gateway('GatewayFailure', 'It may or may not have taken effect. Retry with the same key.'),
  };
}

export function errorResponses(components: Components, form: keyof typeof FORMS, statuses: number[]): object {
  const error = (status: number): object =>
    components.refer('responses', form + status, () => {
      const content = FORMS[form][SHARED_WITH_GATEWAY.includes(status) ? 'shared' : 'own'];
      return response(components, codesOf(status), content, ERROR_HEADERS[status]);
    });
  return { ...Object.fromEntries(statuses.map((status) => [status, error(status)])), ...gatewayResponses(components) };
}

export function paperErrorResponses(components: Components): object {
  const error = (status: number, description: string): object =>
    components.refer('responses', `Paper${status}`, () =>
      response(components, description, { [JSON_TYPE]: PaperError }),
    );
  return {
    400: error(400, 'The request is not valid.'),
    401: error(401, "The token is not this account's."),
    ...gatewayResponses(components),
  };
}
