import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import type { Context, Log } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { excerpt } from '../core/text.ts';
import { claimedCaller } from '../credentials/api-key.ts';
import { isAuthentic } from '../credentials/credential.ts';
import { presentedKey } from './headers.ts';
import { asMetaApiError, isMetaTraderPath } from './metatrader/dialect.ts';
import { asRefusal } from './refused.ts';
import { problem, type Reply, refusalReply, toGateway } from './reply.ts';
import { ROUTES } from './routes/index.ts';

const ROUTE_OF = new Map(ROUTES.map((route) => [route.key, route]));

const UNAUTHORIZED = refuse(
  'unauthorized',
  'Send a valid API key as "Authorization: Bearer <key>" or "auth-token: <key>".',
);
const FAILED = problem(
  500,
  'internal_error',
  'The request may or may not have taken effect. Retry it with the same key.',
  {
    outcome: 'unknown',
  },
);

/** Answers one request, and writes one line about it. */
export async function handleRequest(
  event: APIGatewayProxyEventV2,
  log: Log,
  loadContext: () => Promise<Context>,
): Promise<APIGatewayProxyStructuredResultV2> {
  const line: Record<string, unknown> = { requestId: event.requestContext.requestId, route: event.routeKey };
  let reply: Reply;
  try {
    const answer = await answerRequest(event, await loadContext(), line);
    reply = answer.kind === 'refused' ? refusalReply(answer) : answer;
  } catch (error) {
    line.error = error;
    reply = FAILED;
  }
  const replayed = reply.headers?.['idempotent-replayed'] !== undefined;
  log[reply === FAILED ? 'error' : 'info']('request', { ...line, ...reply.logged, httpStatus: reply.status, replayed });
  return toGateway(isMetaTraderPath(event.rawPath) ? asMetaApiError(reply) : reply);
}

async function answerRequest(
  event: APIGatewayProxyEventV2,
  context: Context,
  line: Record<string, unknown>,
): Promise<Reply | Refusal> {
  const route = ROUTE_OF.get(event.routeKey);
  if (!route)
    return refuse('not_found', `There is no route ${event.requestContext.http.method} ${excerpt(event.rawPath, 200)}.`);

  const apiKey = presentedKey(event.headers) ?? '';
  const caller = claimedCaller(apiKey);
  if (!caller) return UNAUTHORIZED;

  const [authentic, act] = await Promise.all([
    isAuthentic(context, apiKey, caller),
    route.prepare({ event, caller, context }).catch(asRefusal),
  ]);
  if (!authentic) return UNAUTHORIZED;
  line.keyId = caller.credentialId;
  line.idempotencyKey = event.headers['idempotency-key'];
  return typeof act === 'function' ? act() : act;
}
