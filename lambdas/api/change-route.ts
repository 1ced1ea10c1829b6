import type { Context } from '../domain/context.ts';
import { type Answers, type Change, changeMutation } from '../idempotency/change.ts';
import type { Fields } from '../idempotency/keyed-request.ts';
import type { Call } from '../idempotency/mutation.ts';
import { runOnce } from '../idempotency/run-once.ts';
import type { Refusal } from '../platform/refusal.ts';
import { json, markReplay, type Reply } from './reply.ts';
import { type Authenticated, callOf, type Definition, type Route, route } from './route.ts';

/** A request to change something other than a trade, parsed. */
export interface ChangeRequest<T> {
  /** What it asks, for the fingerprint. The path is added. */
  asks?: object;
  /** Members of `asks`, by name, that are bound by a keyed hash: it cannot be tried against guesses from the table alone. */
  secret?: readonly string[];
  slow?: boolean;
  change(): Promise<Change<T> | Refusal>;
  /** 204, when absent. */
  answer?(value: T): Reply | Answers<Reply>;
}

/** Nested members become `venue.token`, so that a conflict names them. A list is one field. */
function flatten(context: Context, record: object, secret: readonly string[], path = ''): Fields {
  const entries = Object.entries(record).flatMap(([name, value]): [string, Fields[string]][] => {
    if (value === undefined) return [];
    if (secret.includes(name)) return [[path + name, context.keyring.hash('fingerprint', String(value))]];
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      return [[path + name, JSON.stringify(value)]];
    return Object.entries(flatten(context, value, secret, `${path}${name}.`));
  });
  return Object.fromEntries(entries);
}

export async function runChange<T>(
  request: Authenticated,
  call: Call,
  asked: ChangeRequest<T>,
): Promise<Reply | Refusal> {
  const { event, context } = request;
  const { asks = {}, secret = [], slow, answer = () => json(204) } = asked;
  const mutation = changeMutation<Reply>(context, call, {
    fields: flatten(context, { ...asks, path: event.pathParameters }, secret),
    slow,
    async plan() {
      const change = await asked.change();
      if (change.kind === 'refused') return change;
      const reply = answer(change.value);
      return { ...change, value: 'first' in reply ? reply : { first: reply, replay: reply } };
    },
  });
  const once = await runOnce(context, call, mutation);
  return once.kind === 'refused' ? once : markReplay(once.kind, once.value);
}

/** Defines a route that changes something other than a trade, once for each idempotency key. */
export const changeRoute = <Body, T>(
  key: string,
  definition: Definition<Body> & { parse(request: Authenticated<Body>): ChangeRequest<T> | Promise<ChangeRequest<T>> },
): Route =>
  route(key, {
    ...definition,
    async handle(request) {
      const call = callOf(request);
      // A route that takes no body still refuses one.
      if (!definition.body) request.body();
      return runChange(request, call, await definition.parse(request));
    },
  });

const NOTICE = 'The secret was shown only in the first answer. If you lack it, rotate this or revoke it.';

export const shownOnce = (status: number, view: object, field: string, secret: string): Answers<Reply> => ({
  first: json(status, { ...view, [field]: secret }),
  replay: json(status, { ...view, [field]: null, notice: NOTICE }),
});
