import type { Hook } from '../../accounts/hooks/hook.ts';
import {
  createHook,
  deleteHook,
  type HookList,
  type HookWithSecret,
  rotateHook,
} from '../../accounts/hooks/manage-hooks.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound } from '../../platform/refusal.ts';
import { type Delivery, listDeliveries } from '../../workers/webhooks/delivery.ts';
import { changeRoute, shownOnce } from '../change-route.ts';
import { PageQuery, pageById, pageReply, pagingIn, ShortListQuery } from '../paging.ts';
import { accountIds, hookUrl, name } from '../provisioning-fields.ts';
import { openapi, type Route, route, type View } from '../route.ts';
import { object, optional } from '../schema.ts';

const hookView = ({ id, name, url, accountIds, createdAtMs }: Hook): View<'Hook'> => ({
  id,
  name: name ?? null,
  url,
  accountIds: accountIds ?? null,
  createdAt: isoTime(createdAtMs),
});

const answer = (status: number) => (made: HookWithSecret) =>
  shownOnce(status, hookView(made.hook), 'secret', made.secret);

const deliveryView = ({ message, attempts, nextAttemptAtMs, lastError }: Delivery): View<'Delivery'> => ({
  status: nextAttemptAtMs === undefined ? 'failed' : 'retrying',
  attempts,
  nextAttemptAt: nextAttemptAtMs === undefined ? null : isoTime(nextAttemptAtMs),
  lastError: lastError ?? null,
  event: JSON.parse(message.body),
});

/** `id`, `noun` and `description` are for the OpenAPI document. */
const routesFor = (list: HookList, path: string, [id, noun, description]: string[]): Route[] => [
  changeRoute(`POST ${path}`, {
    access: 'own',
    body: object({ url: hookUrl, name: optional(name), accountIds }),
    docs: openapi({
      operationId: `create${id}`,
      summary: `Add a ${noun}`,
      description,
      body: ['HookRequest'],
      responses: { 201: ['HookWithSecret', 'Created.'] },
    }),
    parse({ context, caller: { orgId }, body }) {
      const asks = body();
      return { asks, change: () => createHook(context, { orgId, list }, asks), answer: answer(201) };
    },
  }),

  route(`GET ${path}`, {
    access: 'own',
    query: ShortListQuery,
    docs: openapi({
      operationId: `list${id}s`,
      summary: `List ${noun}s`,
      responses: { 200: ['Page<Hook>', `The ${noun}s.`] },
    }),
    handle: async ({ context, caller, query }) =>
      pageReply(pageById((await readOrganisation(context, caller.orgId))[list] ?? [], query()), hookView),
  }),

  changeRoute(`POST ${path}/{id}/rotate-secret`, {
    access: 'own',
    docs: openapi({
      operationId: `rotate${id}Secret`,
      summary: `Rotate a ${noun}'s secret`,
      responses: { 200: ['HookWithSecret', 'The same id, with a new secret.'] },
    }),
    parse: ({ context, caller: { orgId }, param }) => ({
      change: () => rotateHook(context, { orgId, list }, param('id')),
      answer: answer(200),
    }),
  }),

  changeRoute(`DELETE ${path}/{id}`, {
    access: 'own',
    docs: openapi({ operationId: `delete${id}`, summary: `Remove a ${noun}` }),
    parse: ({ context, caller: { orgId }, param }) => ({
      change: () => deleteHook(context, { orgId, list }, param('id')),
    }),
  }),
];

export const HOOK_ROUTES = [
  ...routesFor('hooks', '/v1/pretrade-hooks', [
    'Hook',
    'pre-trade hook',
    'It gets a POST for each order, and must answer `{"allow": true}`.',
  ]),
  ...routesFor('webhooks', '/v1/webhooks', [
    'Webhook',
    'webhook',
    'It gets a `WebhookEvent` for each outcome, fill and close, and must answer 2xx.',
  ]),

  route('GET /v1/webhooks/{id}/deliveries', {
    access: 'own',
    query: PageQuery,
    docs: openapi({
      operationId: 'listDeliveries',
      summary: 'List the events that a webhook has not taken',
      responses: { 200: ['Page<Delivery>', 'Newest first.'] },
    }),
    async handle({ context, caller, param, query }) {
      const paging = pagingIn(query());
      const hook = (await readOrganisation(context, caller.orgId)).webhooks?.find(({ id }) => id === param('id'));
      return hook ? pageReply(await listDeliveries(context, hook.id, paging), deliveryView) : notFound('webhook');
    },
  }),
];
