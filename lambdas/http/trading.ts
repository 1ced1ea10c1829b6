import type { Context } from '../core/context.ts';
import { newToken } from '../core/ids.ts';
import { notFound, type Refusal, type RefusalCode, refuse } from '../core/refusal.ts';
import { scopes } from '../idempotency/keyed-request.ts';
import { type Look, look, runOnce } from '../idempotency/run-once.ts';
import type { Trade } from '../model/batch.ts';
import { attend } from '../routing/attend.ts';
import type { Loaded, TradingCall, TradingCommand } from '../trading/trading-command.ts';
import { preferences } from './headers.ts';
import { Refused } from './refused.ts';
import { markReplay, type Reply } from './reply.ts';
import { type Authenticated, callOf, maySee, type Request, type Route, route } from './route.ts';
import { tradeReply } from './trade-reply.ts';

/** A trading request, understood. */
export interface Understood {
  command(call: TradingCall): TradingCommand;
  allowDuplicate: boolean;
  /** The body's own id, which stands in for the header. `use` says what it keys, if that is not a new order. */
  standIn?: { key: string | undefined; accountId: string; use?: { action: string; target: string } };
}

/** How a family of routes differs from `/v1`. */
export interface Dialect {
  name?: string;
  keyIsOptional?: boolean;
  sendsNowOrNever?: boolean;
  reply(context: Context, trade: Trade): Promise<Reply>;
}

/** The same trade is at the venue or on its way there, and this request would have followed it. */
const STOPPED: RefusalCode[] = ['idempotency_in_flight', 'unresolved_duplicate'];

const V1: Dialect = { reply: tradeReply };

export interface Begun {
  call: TradingCall;
  first: Look<Loaded, Trade>;
}

export async function beginTrade(
  request: Request,
  { command, allowDuplicate, standIn }: Understood,
  dialect = V1,
): Promise<Begun> {
  const { event, caller, context } = request;
  const made = callOf(request, 'unknown');
  const header = made.attribution.idempotencyKey;
  const named = header === undefined && standIn?.key !== undefined ? standIn : undefined;
  const key = header ?? named?.key;
  if (key === undefined && !dialect.keyIsOptional) {
    const detail = `Send an Idempotency-Key header${standIn ? ', or a clientOrderId,' : ''} and keep it the same on every retry.`;
    throw new Refused(refuse('idempotency_key_required', detail));
  }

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
    inline:
      context.settings.routing === 'inline' && (dialect.sendsNowOrNever || !preferences(event.headers).respondAsync),
  };
  return { call, first: await look(context, command(call)) };
}

export async function finishTrade(
  request: Authenticated,
  { call, first }: Begun,
  dialect = V1,
): Promise<Reply | Refusal> {
  const { event, context } = request;
  const once = await runOnce(context, first);
  if (once.kind === 'refused' && STOPPED.includes(once.code)) context.measure('DuplicateSendsStopped');
  if (once.kind === 'refused') return once;
  if (once.kind === 'replayed' && !(await maySee(request, once.value))) return notFound('account');
  const trade = await attend(context, once.value, {
    first: once.kind === 'committed',
    inline: call.inline,
    respondAsync: preferences(event.headers).respondAsync,
    waitUntilMs: call.waitUntilMs,
    sendsNowOrNever: dialect.sendsNowOrNever,
    account: once.state.account,
  });
  return markReplay(once.kind, await dialect.reply(context, trade));
}

/** Every trading route is this, around its own reading of the request. */
export const tradingRoute = (
  key: string,
  understand: (request: Request) => Understood | Promise<Understood>,
  dialect = V1,
): Route =>
  route(key, {
    read: async (request) => beginTrade(request, await understand(request), dialect),
    act: (begun, request) => finishTrade(request, begun, dialect),
  });
