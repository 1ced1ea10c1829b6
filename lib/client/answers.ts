import type { HttpCall } from './attempt.ts';

/** What tells each of the API's successes from one that a proxy made up. */
export type Recognises = HttpCall['recognises'];

const having =
  (...members: string[]): Recognises =>
  (body) =>
    body !== undefined && members.every((member) => body[member] !== undefined);

export const ANSWERS = {
  nothing: (body) => body === undefined,
  account: having('id', 'state', 'venue'),
  organisation: having('id', 'state'),
  order: having('id', 'status', 'operationId'),
  trade: having('operationId', 'outcome'),
  balance: having('currency', 'balance'),
  limits: having('accountId', 'items'),
  reconciliation: (body) => typeof body?.explained === 'boolean' && Array.isArray(body.symbols),
  voiding: (body) => typeof body?.voided === 'boolean',
  dryRun: (body) => body?.dryRun === true && Array.isArray(body.legs),
  page: (body) => Array.isArray(body?.items),
  events: (body) =>
    Array.isArray(body?.items) &&
    Array.isArray(body.cursors) &&
    body.cursors.length === body.items.length &&
    typeof body.nextCursor === 'string',
} satisfies Record<string, Recognises>;

/** `field` holds the secret, or null on a replay. */
export const withSecretIn = (field: string): Recognises => having('id', field);

/** The routes that answer 204, by their method or by the end of their path. */
const ANSWERS_NOTHING =
  /^DELETE (?!\/paper\/)|^POST .*\/((un|re)?deploy|increase-reliability|enable-risk-management-api)$/;

/** For a route that the client has no method for. No route answers with an empty object, and no read with a 204. */
export function anyAnswerTo(method: string, path: string): Recognises {
  if (ANSWERS_NOTHING.test(`${method} ${path}`)) return ANSWERS.nothing;
  return (body) => (body === undefined ? method === 'PUT' : Array.isArray(body) || Object.keys(body).length > 0);
}
