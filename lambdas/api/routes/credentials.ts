import type * as z from 'zod/mini';
import type { Access, Credential, Role } from '../../accounts/credentials/credential.ts';
import {
  listCredentials,
  type Minted,
  mint,
  type NewCredential,
  revoke,
  rotate,
  type Subject,
} from '../../accounts/credentials/mint.ts';
import { beginKeysDay } from '../../orders/risk/cumulative/daily-loss.ts';
import { isoTime } from '../../platform/clock.ts';
import { changeRoute, shownOnce } from '../change-route.ts';
import { pageById, pageReply, ShortListQuery } from '../paging.ts';
import { accountIdSet, accountIds, limits, name } from '../provisioning-fields.ts';
import { openapi, type Request, type Route, route, type View } from '../route.ts';
import { flag, instant, object, optional } from '../schema.ts';

const COMMON = { name: optional(name), accountIds, expiresAt: optional(instant) };

interface Kind {
  role: Role;
  path: string;
  /** The member of the answer that holds the secret. */
  field: 'apiKey' | 'token' | 'key';
  body?: z.ZodMiniType<Omit<NewCredential, 'role' | 'expiresAtMs'> & { expiresAt?: number }>;
  /** `own` by default. */
  access?: Access;
  /** For the OpenAPI document. */
  words: [
    id: 'AdminKey' | 'TradingToken' | 'AgentKey' | 'AlertKey' | 'SandboxKey' | 'ReadonlyKey' | 'NarrowedToken',
    noun: string,
    description: string,
  ];
}

const KINDS: Kind[] = [
  {
    role: 'admin',
    path: '/dashboard/api-keys',
    field: 'apiKey',
    words: ['AdminKey', 'admin key', 'It has `own` access, or `manage` if it has `accountIds`.'],
  },
  {
    role: 'token',
    path: '/users/current/tokens',
    field: 'token',
    words: ['TradingToken', 'trading token', 'It has `trade` access.'],
  },
  {
    role: 'agent',
    path: '/v1/agent-keys',
    field: 'key',
    body: object({ ...COMMON, limits }),
    words: ['AgentKey', 'agent key', 'It trades within `limits`, which nothing can change.'],
  },
  {
    role: 'alert',
    path: '/v1/alert-keys',
    field: 'key',
    // Without a list, an alert would trade on every account that is ever registered.
    body: object({ ...COMMON, accountIds: accountIdSet, limits }),
    words: ['AlertKey', 'alert key', 'It opens only `POST /v1/alerts`, which trades on each of its `accountIds`.'],
  },
  {
    role: 'sandbox',
    path: '/v1/sandbox/keys',
    field: 'key',
    words: ['SandboxKey', 'sandbox key', 'It trades only on paper accounts.'],
  },
  {
    role: 'readonly',
    path: '/v1/readonly-keys',
    field: 'key',
    words: ['ReadonlyKey', 'read-only key', 'It has `read` access.'],
  },
  {
    role: 'narrowed',
    path: '/users/current/narrow-down-auth-token',
    field: 'token',
    body: object({ ...COMMON, readOnly: optional(flag) }),
    access: 'read',
    words: [
      'NarrowedToken',
      'narrowed token',
      "It has the caller's access, `trade` at most, and dies when any ancestor is revoked or rotated.",
    ],
  },
];

const credentialView = ({ id, role, name = '', grant, createdAtMs }: Credential): View<'Credential'> => ({
  id,
  role,
  name: name || null,
  access: grant.access,
  accountIds: grant.accountIds ?? null,
  limits: grant.limits,
  parentId: grant.ancestors?.at(-1)?.id,
  createdAt: isoTime(createdAtMs),
  expiresAt: grant.expiresAtMs === undefined ? undefined : isoTime(grant.expiresAtMs),
});

/** Mint, list, revoke and rotate: the same four for each role, under its own path and its own name for the secret. */
function routesFor({ role, path, field, body = object(COMMON), access = 'own', words }: Kind): Route[] {
  const [id, noun, description] = words;
  const answer = (status: number) => (minted: Minted) =>
    shownOnce(status, credentialView(minted.credential), field, minted.secret);
  const subject = (param: Request['param']): Subject => ({ role, id: param('id').slice(0, 64) });

  const routes = [
    changeRoute(`POST ${path}`, {
      access,
      body,
      docs: openapi({
        operationId: `create${id}`,
        summary: `Create a new ${noun}`,
        description,
        body: [`${id}Request`],
        responses: { 201: [`Minted${id}`, 'Created.'] },
      }),
      parse({ context, caller, credential, body }) {
        const asks = body();
        const { expiresAt: expiresAtMs, ...rest } = asks;
        return {
          asks,
          async change() {
            const minted = await mint(context, caller, credential, { role, expiresAtMs, ...rest });
            if (minted.kind === 'changed') await beginKeysDay(context, caller, minted.value.credential);
            return minted;
          },
          answer: answer(201),
        };
      },
    }),

    route(`GET ${path}`, {
      access,
      query: ShortListQuery,
      docs: openapi({
        operationId: `list${id}s`,
        summary: `List ${noun}s`,
        responses: { 200: ['Page<Credential>', 'Those that are live.'] },
      }),
      handle: async ({ context, caller, credential, query }) =>
        pageReply(pageById(await listCredentials(context, caller, credential, role), query()), credentialView),
    }),

    changeRoute(`DELETE ${path}/{id}`, {
      access,
      docs: openapi({ operationId: `revoke${id}`, summary: `Revoke one ${noun}` }),
      parse: ({ context, caller, credential, param }) => ({
        change: () => revoke(context, caller, credential, subject(param)),
      }),
    }),
  ];

  const rotation = changeRoute(`POST ${path}/{id}/rotate`, {
    access,
    docs: openapi({
      operationId: `rotate${id}`,
      summary: `Rotate one ${noun}`,
      description: 'The old secret stops working at once. A key cannot rotate itself.',
      responses: { 200: [`Minted${id}`, 'The same id, with a new secret.'] },
    }),
    parse: ({ context, caller, credential, param }) => ({
      change: () => rotate(context, caller, credential, subject(param)),
      answer: answer(200),
    }),
  });
  // A narrowed token is simply made again.
  return role === 'narrowed' ? routes : [...routes, rotation];
}

export const CREDENTIAL_ROUTES = KINDS.flatMap(routesFor);
