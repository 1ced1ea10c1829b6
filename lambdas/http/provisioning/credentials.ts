import type * as z from 'zod/mini';
import { isoTime } from '../../core/clock.ts';
import type { Credential, Role } from '../../credentials/credential.ts';
import {
  listCredentials,
  type Minted,
  mint,
  type NewCredential,
  revoke,
  rotate,
  type Subject,
} from '../../credentials/mint.ts';
import { readBody } from '../body.ts';
import { changeRoute, noBody, shownOnce, type Wish } from '../change-route.ts';
import { type Authenticated, plainRoute, type Route } from '../route.ts';
import { flag, object, optional, validate } from '../schema.ts';
import { listReply } from '../short-list.ts';
import { accountIds, limits, name } from './fields.ts';

const COMMON = { name: optional(name), accountIds };

const credentialView = ({ id, role, name = '', grant, createdAtMs }: Credential): object => ({
  id,
  role,
  name: name || null,
  access: grant.access,
  accountIds: grant.accountIds ?? null,
  limits: grant.limits,
  parentId: grant.ancestors?.at(-1)?.id,
  createdAt: isoTime(createdAtMs),
});

/** Mint, list, revoke and rotate: the same four for each role, under its own path and its own name for the secret. */
function routesFor(
  role: Role,
  path: string,
  field: string,
  body: z.ZodMiniType<Omit<NewCredential, 'role'>> = object(COMMON),
): Route[] {
  const answer = (status: number) => (minted: Minted) =>
    shownOnce(status, credentialView(minted.credential), field, minted.secret);
  function subjectOf({ event }: Authenticated): Subject {
    noBody(event);
    return { role, id: (event.pathParameters?.id ?? '').slice(0, 64) };
  }

  const rotation = changeRoute(`POST ${path}/{id}/rotate`, (request): Wish<Minted> => {
    const subject = subjectOf(request);
    return { change: () => rotate(request.context, request.caller, request.credential, subject), answer: answer(200) };
  });
  return [
    changeRoute(`POST ${path}`, ({ event, context, caller, credential }): Wish<Minted> => {
      const asks = validate(body, readBody(event));
      return { asks, change: () => mint(context, caller, credential, { role, ...asks }), answer: answer(201) };
    }),
    plainRoute(`GET ${path}`, async ({ event, context, caller, credential }) =>
      listReply(event, await listCredentials(context, caller, credential, role), credentialView),
    ),
    changeRoute(`DELETE ${path}/{id}`, (request) => {
      const subject = subjectOf(request);
      return { change: () => revoke(request.context, request.caller, request.credential, subject) };
    }),
    // A narrowed token is simply made again.
    ...(role === 'narrowed' ? [] : [rotation]),
  ];
}

export const CREDENTIAL_ROUTES = [
  ...routesFor('admin', '/dashboard/api-keys', 'apiKey'),
  ...routesFor('token', '/users/current/tokens', 'token'),
  ...routesFor('readonly', '/v1/readonly-keys', 'key'),
  ...routesFor('sandbox', '/v1/sandbox/keys', 'key'),
  ...routesFor('agent', '/v1/agent-keys', 'key', object({ ...COMMON, limits })),
];

export const NARROWING_ROUTES = routesFor(
  'narrowed',
  '/users/current/narrow-down-auth-token',
  'token',
  object({ ...COMMON, readOnly: optional(flag) }),
);
