import { isBatch, outcomeOfSubmission, pointerTo, type Submission } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { publicId } from '../domain/id.ts';
import { isOrder } from '../domain/operation.ts';
import { scopes } from '../idempotency/keyed-request.ts';
import type { Intent } from '../orders/accept/admission.ts';
import { type Flatten, flatten } from '../orders/accept/flatten.ts';
import { submit } from '../orders/accept/submit.ts';
import type { TradingCall, TradingRequest } from '../orders/accept/trading-request.ts';
import { execute, type Loaded, load } from '../orders/execute.ts';
import { loggedOf, submissionView } from '../orders/views/submission.ts';
import { newToken } from '../platform/ids.ts';
import { type Refusal, type RefusalCode, refuse } from '../platform/refusal.ts';
import { json, markReplay, problem, RETRY_SOON, Refused, type Reply, withHeaders } from './reply.ts';
import { preferences } from './request.ts';
import { type Authenticated, callOf, type Definition, type Request, type Route, route } from './route.ts';

export interface ParsedRequest {
  build(call: TradingCall): TradingRequest;
  allowDuplicate: boolean;
  /** The body's own id, which is the key if no header is. `use` says what it keys, if that is not a new order. */
  clientId?: { key: string | undefined; accountId: string; use?: { action: string; target: string } };
}

/** A request for one operation. `target` is what it acts on, as the caller named it. */
export const operationRequest = (
  context: Context,
  intent: Intent,
  target?: string,
  action: string = intent.instruction.kind,
): ParsedRequest => ({
  build: (call) => submit(context, call, intent),
  allowDuplicate: intent.allowDuplicate,
  clientId: {
    key: intent.clientOrderId,
    accountId: intent.accountId,
    use: target === undefined ? undefined : { action, target },
  },
});

/** A request to cancel or close everything, in one symbol or in all. */
export const liquidationRequest = (
  context: Context,
  input: Flatten,
  allowDuplicate: boolean,
  action: string = input.kind,
): ParsedRequest => ({
  build: (call) => flatten(context, call, input),
  allowDuplicate,
  clientId: { key: input.clientOrderId, accountId: input.accountId, use: { action, target: input.symbol ?? '' } },
});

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
  { build, allowDuplicate, clientId }: ParsedRequest,
  dialect = V1,
): Promise<Loaded> {
  const { event, caller, context } = request;
  const made = callOf(request, 'unknown');
  const header = made.attribution.idempotencyKey;
  const ofBody =
    clientId?.key === undefined
      ? undefined
      : { scope: scopes.clientOrderId(caller, clientId.accountId, clientId.use), key: clientId.key };
  const key = header ?? ofBody?.key;
  if (key === undefined && !dialect.keyIsOptional) {
    const detail = `Send an Idempotency-Key header${clientId ? ', or a clientOrderId,' : ''} and keep it the same on every retry.`;
    throw new Refused(refuse('idempotency_key_required', detail));
  }

  const { respondAsync } = preferences(event.headers);
  const call: TradingCall = {
    ...made,
    attribution: { ...made.attribution, idempotencyKey: key },
    key: (header === undefined && ofBody) || { scope: scopes.trading(caller), key: key ?? newToken(context.random) },
    dialect: dialect.name,
    name: clientId &&
      ofBody && {
        accountId: clientId.accountId,
        clientOrderId: ofBody.key,
        isOfOrder: !clientId.use,
        unusedKey: clientId.use && header !== undefined ? ofBody : undefined,
      },
    allowDuplicate,
    inline: context.settings.routing === 'inline' && (dialect.sendsNowOrNever || !respondAsync),
    respondAsync,
    sendsNowOrNever: dialect.sendsNowOrNever,
  };
  return load(context, call, build(call));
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

/** Defines a route that trades. */
export const tradingRoute = <Body>(
  key: string,
  definition: Definition<Body> & { parse(request: Request<Body>): ParsedRequest | Promise<ParsedRequest> },
  dialect = V1,
): Route =>
  route(key, {
    ...definition,
    load: async (request) => loadTrading(request, await definition.parse(request), dialect),
    handle: (request, loaded) => executeTrading(request, loaded, dialect),
  });

/** The one place where an outcome becomes an HTTP status. */
async function submissionReply(context: Context, trade: Submission): Promise<Reply> {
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
