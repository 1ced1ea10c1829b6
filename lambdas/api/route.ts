import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type * as z from 'zod/mini';
import { type Account, isAccountId } from '../accounts/account.ts';
import type { Access, Credential } from '../accounts/credentials/credential.ts';
import { reachesAll, readAccountFor } from '../accounts/credentials/reach.ts';
import type { Caller } from '../domain/attribution.ts';
import { accountIdsOf, type Submission } from '../domain/batch.ts';
import { type Context, stopAtMs } from '../domain/context.ts';
import type { Call } from '../idempotency/mutation.ts';
import { notFound, type Refusal } from '../platform/refusal.ts';
import { Refused, type Reply } from './reply.ts';
import {
  actorAndReason,
  actorOf,
  idempotencyKey,
  type KeySource,
  preferences,
  readBody,
  readQuery,
} from './request.ts';
import type * as responses from './responses.ts';
import { object, validate } from './schema.ts';

type Responses = typeof responses;

/** The type of one of the response schemas. */
export type View<Name extends keyof Responses> = z.infer<Responses[Name]>;

/** What the OpenAPI document says of a route. Its errors, path parameters and common headers need no mention. */
export interface Docs<Name extends string = string> {
  operationId: string;
  summary: string;
  description?: string;
  /** The name of the body's schema, which is the name of its type in the client too. */
  body?: [name: string, description?: string];
  /** The body may also be a file, or a form with one. */
  upload?: true;
  /** How a change is keyed. By default a trade is by `clientOrderId`, and anything else by an optional header. */
  keyedBy?: 'header' | 'clientOrderId' | 'clientId' | 'transaction-id';
  /** What a `/v1` trade answers with. The status follows from the outcome. */
  outcome?: 'Operation' | 'Placement' | 'Batch' | 'PlacementBatch';
  /** By status. With neither this nor `outcome`, the answer is a 204. */
  responses?: Record<
    number,
    [schema: Name | `${Name}[]` | `Page<${Name}>`, description: string, header?: 'Location' | 'Retry-After']
  >;
}

/** The bundler drops what has this label. That leaves the function empty, so its calls and their prose go too. */
export function openapi<Name extends string = keyof Responses>(docs: Docs<NoInfer<Name>>): Docs {
  // biome-ignore lint/suspicious/noConfusingLabels: esbuild's dropLabels reads it.
  DOCS: return docs;
}

/** A stack may have venues of its own, so what an account takes depends on the stack. */
export type Venues = Pick<Context, 'adapters'>;

/** What a route takes and gives. */
export interface Contract<Body = unknown, Query = unknown> {
  body?: z.ZodMiniType<Body> | ((venues: Venues) => z.ZodMiniType<Body>);
  query?: z.ZodMiniType<Query>;
  /** Not there in a function's bundle. */
  docs: Docs;
}

export interface Definition<Body = unknown, Query = unknown> extends Contract<Body, Query> {
  access: Access;
  /** Where the API key is, if not in a header. */
  keySource?: KeySource;
}

export interface Route extends Definition {
  /** The method and path, as API Gateway's route key. The stack registers exactly these. */
  key: string;
  prepare(request: Incoming): Promise<(credential: Credential) => Promise<Reply | Refusal>>;
}

export interface Incoming {
  event: APIGatewayProxyEventV2;
  caller: Caller;
  context: Context;
}

/** `body` and `query` validate by the route's schemas, and throw `Refused`. */
export interface Request<Body = unknown, Query = unknown> extends Incoming {
  param(name: string): string;
  body(): Body;
  query(): Query;
}

export interface Authenticated<Body = unknown, Query = unknown> extends Request<Body, Query> {
  credential: Credential;
}

/** For a route that declares no schema: a field that would be ignored is refused. */
const NO_FIELDS = object({}) as z.ZodMiniType as z.ZodMiniType<never>;

/**
 * Defines a route. `load` runs beside the read of the credential, so that both travel in one DynamoDB call; it must do
 * nothing but parse and read. `handle` runs only once the caller is known to be who the key says.
 */
export function route<Body, Query, Loaded>(
  key: string,
  definition: Definition<Body, Query> & {
    load?(request: Request<Body, Query>): Promise<Loaded>;
    handle(request: Authenticated<Body, Query>, loaded: Loaded): Promise<Reply | Refusal>;
  },
): Route {
  const { body = NO_FIELDS, query = NO_FIELDS, load, handle } = definition;
  return {
    ...definition,
    key,
    async prepare(incoming) {
      const { event, context } = incoming;
      const request: Request<Body, Query> = {
        ...incoming,
        param: (name) => event.pathParameters?.[name] ?? '',
        body: () => validate(typeof body === 'function' ? body(context) : body, readBody(event)),
        query: () => validate(query, readQuery(event)),
      };
      const loaded = (await load?.(request)) as Loaded;
      return (credential) => handle({ ...request, credential }, loaded);
    },
  };
}

export function callOf({ event, caller, context }: Incoming, defaultActor = actorOf(caller)): Call {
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

export const readNamedAccount = async ({ param, caller, context }: Request): Promise<Account | undefined> =>
  readAccountFor(context, caller, checkedAccountId(param('accountId')));

/** Keys are shared across an organisation, so one can lead to an account that this credential cannot reach. */
export const maySee = ({ context, caller, credential }: Authenticated, trade: Submission): Promise<boolean> =>
  reachesAll(context, caller, credential.grant, accountIdsOf(trade));

export function checkedAccountId(text: string): string {
  if (!isAccountId(text)) throw new Refused(notFound('account'));
  return text;
}
