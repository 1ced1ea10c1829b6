import { type Hook, hears } from '../../accounts/hooks/hook.ts';
import {
  createHook,
  deleteHook,
  type HookList,
  type HookWithSecret,
  rotateHook,
} from '../../accounts/hooks/manage-hooks.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import { EVENT_TYPES } from '../../domain/events.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound } from '../../platform/refusal.ts';
import { readLease } from '../../workers/watcher/lease.ts';
import { type Delivery, listDeliveries } from '../../workers/webhooks/delivery.ts';
import { changeRoute, shownOnce } from '../change-route.ts';
import { PageQuery, pageById, pageReply, pagingIn, ShortListQuery } from '../paging.ts';
import { accountIds, hookUrl, name } from '../provisioning-fields.ts';
import { openapi, type Route, route, type View } from '../route.ts';
import { choice, list as listOf, object, optional } from '../schema.ts';

const hookView =
  (list: HookList) =>
  ({ id, name, url, accountIds, createdAtMs, types }: Hook): View<'Hook'> => ({
    id,
    name: name ?? null,
    url,
    accountIds: accountIds ?? null,
    types: list === 'webhooks' ? EVENT_TYPES.filter((type) => hears({ types }, type)) : undefined,
    createdAt: isoTime(createdAtMs),
  });

const answer = (list: HookList, status: number) => (made: HookWithSecret) =>
  shownOnce(status, hookView(list)(made.hook), 'secret', made.secret);

const deliveryView = ({ message, attempts, nextAttemptAtMs, lastError }: Delivery): View<'Delivery'> => ({
  status: nextAttemptAtMs === undefined ? 'failed' : 'retrying',
  attempts,
  nextAttemptAt: nextAttemptAtMs === undefined ? null : isoTime(nextAttemptAtMs),
  lastError: lastError ?? null,
  event: JSON.parse(message.body),
});

const FIELDS = { url: hookUrl, name: optional(name), accountIds };
const WebhookRequest = object({ ...FIELDS, types: optional(listOf(choice(EVENT_TYPES), EVENT_TYPES.length)) });
const HookRequest = object(FIELDS) as unknown as typeof WebhookRequest;

/** `id`, `noun` and `description` are for the OpenAPI document. */
const routesFor = (list: HookList, path: string, [id, noun, description]: string[]): Route[] => [
  changeRoute(`POST ${path}`, {
    access: 'own',
    body: list === 'webhooks' ? WebhookRequest : HookRequest,
    docs: openapi({
      operationId: `create${id}`,
      summary: `Add a ${noun}`,
      description,
      body: [`${id}Request`],
      responses: { 201: ['HookWithSecret', 'Created.'] },
    }),
    parse({ context, caller: { orgId }, body }) {
      const asks = body();
      // Stored in full, so that a kind of event which a later release adds does not surprise this receiver.
      const types = list === 'webhooks' ? (asks.types ?? [...EVENT_TYPES]) : undefined;
      return {
        asks,
        change: () => createHook(context, { orgId, list }, { ...asks, types }),
        answer: answer(list, 201),
      };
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
      pageReply(pageById((await readOrganisation(context, caller.orgId))[list] ?? [], query()), hookView(list)),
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
      answer: answer(list, 200),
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
      if (!hook) return notFound('webhook');
      const progress = (await readLease(context, caller.orgId))?.webhooks?.[hook.id];
      return pageReply(await listDeliveries(context, caller.orgId, hook, progress, paging), deliveryView);
    },
  }),
];
