import type { Submission } from '../domain/batch.ts';
import { isBatch, outcomeOfSubmission, pointerTo } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { publicId } from '../domain/id.ts';
import { isOrder } from '../domain/operation.ts';
import { scopes } from '../idempotency/keyed-request.ts';
import type { TradingCall, TradingRequest } from '../orders/accept/trading-request.ts';
import type { Loaded } from '../orders/execute.ts';
import { execute, load } from '../orders/execute.ts';
import { loggedOf, submissionView } from '../orders/views/submission.ts';
import { newToken } from '../platform/ids.ts';
import { type Refusal, type RefusalCode, refuse } from '../platform/refusal.ts';
import { preferences } from './headers.ts';
import { Refused } from './refused.ts';
import { json, markReplay, problem, RETRY_SOON, type Reply, withHeaders } from './reply.ts';
import { type Authenticated, callOf, type Request, type Route, route } from './route.ts';

/** A trading request, understood. */
export interface ParsedRequest {
  toTrade(call: TradingCall): TradingRequest;
  allowDuplicate: boolean;
  /** The body's own id, which stands in for the header. `use` says what it keys, if that is not a new order. */
  standIn?: { key: string | undefined; accountId: string; use?: { action: string; target: string } };
}

/** How a family of routes differs from `/v1`. */
export interface Dialect {
  name?: string;
  keyIsOptional?: boolean;
  sendsNowOrNever?: boolean;
  reply(context: Context, trade: Submission): Promise<Reply>;
}

/** The same trade is at the venue or on its way there, and this request would have followed it. */
const STOPPED: RefusalCode[] = ['idempotency_in_flight', 'unresolved_duplicate'];

const V1: Dialect = { reply: submissionReply };

export function loadTrading(
  request: Request,
  { toTrade, allowDuplicate, standIn }: ParsedRequest,
  dialect = V1,
): Promise<Loaded> {
  const { event, caller, context } = request;
  const made = callOf(request, 'unknown');
  const header = made.attribution.idempotencyKey;
  const named = header === undefined && standIn?.key !== undefined ? standIn : undefined;
  const key = header ?? named?.key;
  if (key === undefined && !dialect.keyIsOptional) {
    const detail = `Send an Idempotency-Key header${standIn ? ', or a clientOrderId,' : ''} and keep it the same on every retry.`;
    throw new Refused(refuse('idempotency_key_required', detail));
  }

  const { respondAsync } = preferences(event.headers);
  const call: TradingCall = {
    ...made,
    attribution: { ...made.attribution, idempotencyKey: key },
    key: {
      scope: named ? scopes.clientOrderId(caller, named.accountId, named.use) : scopes.trading(caller),
      key: key ?? newToken(context.random),
    },
    dialect: dialect.name,
    name:
      standIn?.key === undefined
        ? undefined
        : { accountId: standIn.accountId, clientOrderId: standIn.key, isOfOrder: !standIn.use },
    allowDuplicate,
    inline: context.settings.routing === 'inline' && (dialect.sendsNowOrNever || !respondAsync),
    respondAsync,
    sendsNowOrNever: dialect.sendsNowOrNever,
  };
  return load(context, call, toTrade(call));
}

export async function executeTrading(
  { context, credential }: Authenticated,
  loaded: Loaded,
  dialect = V1,
): Promise<Reply | Refusal> {
  const result = await execute(context, loaded, credential.grant);
  if (result.kind !== 'refused') return markReplay(result.kind, await dialect.reply(context, result.value));
  if (STOPPED.includes(result.code)) context.measure('DuplicateSendsStopped');
  return result;
}

/** Every trading route is this, around its own reading of the request. */
export const tradingRoute = (
  key: string,
  parse: (request: Request) => ParsedRequest | Promise<ParsedRequest>,
  dialect = V1,
): Route =>
  route(key, {
    read: async (request) => loadTrading(request, await parse(request), dialect),
    act: (loaded, request) => executeTrading(request, loaded, dialect),
  });

/** The one place where an outcome becomes an HTTP status. */
export async function submissionReply(context: Context, trade: Submission): Promise<Reply> {
  const view = await submissionView(context, trade);
  const logged = loggedOf(trade);
  const location = `/v1/${isBatch(trade) ? 'batches' : 'operations'}/${pointerTo(trade)}`;
  switch (outcomeOfSubmission(trade)) {
    case 'applied':
    case 'partial': {
      const made = isBatch(trade)
        ? trade.batch.kind === 'orders' && location
        : isOrder(trade) && `/v1/orders/${publicId('ord', trade.id)}`;
      return made ? withHeaders({ ...json(201, view), logged }, { location: made }) : { ...json(200, view), logged };
    }
    case 'no_change':
      return { ...json(200, view), logged };
    case 'pending':
    case 'unknown':
      return withHeaders({ ...json(202, view), logged }, { location, ...RETRY_SOON });
    case 'rejected':
      return { ...problem(424, 'rejected', 'It did not happen. A fresh attempt needs a new key.', view), logged };
  }
}
