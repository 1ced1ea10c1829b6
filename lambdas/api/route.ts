import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { type Account, isAccountId } from '../accounts/account.ts';
import type { Credential } from '../accounts/credentials/credential.ts';
import { reachesAll, readAccountFor } from '../accounts/credentials/reach.ts';
import type { Caller } from '../domain/attribution.ts';
import type { Submission } from '../domain/batch.ts';
import { accountIdsOf } from '../domain/batch.ts';
import { type Context, stopAtMs } from '../domain/context.ts';
import type { Call } from '../idempotency/mutation.ts';
import { notFound, type Refusal } from '../platform/refusal.ts';
import { actorAndReason, actorOf, idempotencyKey, preferences } from './headers.ts';
import { Refused } from './refused.ts';
import type { Reply } from './reply.ts';

export interface Request {
  event: APIGatewayProxyEventV2;
  caller: Caller;
  context: Context;
}

export interface Authenticated extends Request {
  credential: Credential;
}

export interface Route {
  /** The method and path, as API Gateway's route key. The stack registers exactly these. */
  key: string;
  prepare(request: Request): Promise<(credential: Credential) => Promise<Reply | Refusal>>;
}

/**
 * A route has two steps. `read` runs beside the read of the credential, so that both travel in one DynamoDB call; it
 * must do nothing but parse and read. `act` runs only once the caller is known to be who the key says.
 */
export function route<Loaded>(
  key: string,
  steps: {
    read(request: Request): Promise<Loaded>;
    act(loaded: Loaded, request: Authenticated): Promise<Reply | Refusal>;
  },
): Route {
  return {
    key,
    async prepare(request) {
      const loaded = await steps.read(request);
      return (credential) => steps.act(loaded, { ...request, credential });
    },
  };
}

/** For a route that is in no hurry, and does everything after authentication. */
export const plainRoute = (key: string, act: (request: Authenticated) => Promise<Reply | Refusal>): Route =>
  route(key, { read: async () => {}, act: (_, request) => act(request) });

export function callOf({ event, caller, context }: Request, defaultActor = actorOf(caller)): Call {
  const { headers, routeKey } = event;
  return {
    caller,
    attribution: {
      ...actorAndReason(headers, caller, defaultActor),
      route: routeKey,
      credentialId: caller.credentialId,
      idempotencyKey: idempotencyKey(headers),
    },
    waitUntilMs: stopAtMs(context, preferences(headers).waitMs),
  };
}

export const readNamedAccount = async ({ event, caller, context }: Request): Promise<Account | undefined> =>
  readAccountFor(context, caller, checkedAccountId(event.pathParameters?.accountId));

/** Keys are shared across an organisation, so one can lead to an account that this credential cannot reach. */
export const maySee = ({ context, caller, credential }: Authenticated, trade: Submission): Promise<boolean> =>
  reachesAll(context, caller, credential.grant, accountIdsOf(trade));

export function checkedAccountId(text = ''): string {
  if (!isAccountId(text)) throw new Refused(notFound('account'));
  return text;
}
