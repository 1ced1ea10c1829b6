import type * as z from 'zod/mini';
import type { Credential, Role } from '../../accounts/credentials/credential.ts';
import {
  listCredentials,
  type Minted,
  mint,
  type NewCredential,
  revoke,
  rotate,
  type Subject,
} from '../../accounts/credentials/mint.ts';
import { isoTime } from '../../platform/clock.ts';
import { readBody } from '../body.ts';
import { type ChangeRequest, changeRoute, noBody, shownOnce } from '../change-route.ts';
import type { CredentialView } from '../openapi/schemas/access.ts';
import { type Authenticated, plainRoute, type Route } from '../route.ts';
import { flag, object, optional, validate } from '../schema.ts';
import { listReply } from '../short-list.ts';
import { accountIds, limits, name } from './fields.ts';

const COMMON = { name: optional(name), accountIds };

const CredentialBody = object(COMMON);
const AgentKeyBody = object({ ...COMMON, limits });
const NarrowingBody = object({ ...COMMON, readOnly: optional(flag) });

interface CredentialKind {
  path: string;
  /** The member of the answer that holds the secret. */
  field: 'apiKey' | 'token' | 'key';
  body: z.ZodMiniType<Omit<NewCredential, 'role'>>;
  rotates: boolean;
}

export const CREDENTIAL_KINDS: Record<Role, CredentialKind> = {
  admin: { path: '/dashboard/api-keys', field: 'apiKey', body: CredentialBody, rotates: true },
  token: { path: '/users/current/tokens', field: 'token', body: CredentialBody, rotates: true },
  readonly: { path: '/v1/readonly-keys', field: 'key', body: CredentialBody, rotates: true },
  sandbox: { path: '/v1/sandbox/keys', field: 'key', body: CredentialBody, rotates: true },
  agent: { path: '/v1/agent-keys', field: 'key', body: AgentKeyBody, rotates: true },
  // A narrowed token is simply made again.
  narrowed: { path: '/users/current/narrow-down-auth-token', field: 'token', body: NarrowingBody, rotates: false },
};

const credentialView = ({ id, role, name = '', grant, createdAtMs }: Credential): CredentialView => ({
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
function routesFor(role: Role): Route[] {
  const { path, field, body, rotates } = CREDENTIAL_KINDS[role];
  const answer = (status: number) => (minted: Minted) =>
    shownOnce(status, credentialView(minted.credential), field, minted.secret);
  function subjectOf({ event }: Authenticated): Subject {
    noBody(event);
    return { role, id: (event.pathParameters?.id ?? '').slice(0, 64) };
  }

  const rotation = changeRoute(`POST ${path}/{id}/rotate`, (request): ChangeRequest<Minted> => {
    const subject = subjectOf(request);
    return { change: () => rotate(request.context, request.caller, request.credential, subject), answer: answer(200) };
  });
  return [
    changeRoute(`POST ${path}`, ({ event, context, caller, credential }): ChangeRequest<Minted> => {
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
    ...(rotates ? [rotation] : []),
  ];
}

export const CREDENTIAL_ROUTES = (['admin', 'token', 'readonly', 'sandbox', 'agent'] as const).flatMap(routesFor);

export const NARROWING_ROUTES = routesFor('narrowed');
