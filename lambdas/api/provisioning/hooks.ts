import type { Hook } from '../../accounts/hooks/hook.ts';
import {
  createHook,
  deleteHook,
  type HookList,
  type HookWithSecret,
  rotateHook,
} from '../../accounts/hooks/manage-hooks.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import type { DeliveryView } from '../../orders/views/schemas/webhook.ts';
import { isoTime } from '../../platform/clock.ts';
import { notFound } from '../../platform/refusal.ts';
import { type Delivery, listDeliveries } from '../../workers/webhooks/delivery.ts';
import { readBody, readQuery } from '../body.ts';
import { type ChangeRequest, changeRoute, noBody, shownOnce } from '../change-route.ts';
import type { HookView } from '../openapi/schemas/access.ts';
import { json } from '../reply.ts';
import { plainRoute, type Route } from '../route.ts';
import { PageQuery, pagingIn } from '../routes/lists.ts';
import { object, optional, validate } from '../schema.ts';
import { listReply } from '../short-list.ts';
import { accountIds, hookUrl, name } from './fields.ts';

export const HOOK_PATHS: Record<HookList, string> = { hooks: '/v1/pretrade-hooks', webhooks: '/v1/webhooks' };
export const HookBody = object({ url: hookUrl, name: optional(name), accountIds });

const hookView = ({ id, name, url, accountIds, createdAtMs }: Hook): HookView => ({
  id,
  name: name ?? null,
  url,
  accountIds: accountIds ?? null,
  createdAt: isoTime(createdAtMs),
});

const answer = (status: number) => (made: HookWithSecret) =>
  shownOnce(status, hookView(made.hook), 'secret', made.secret);

const routesFor = (list: HookList): Route[] => [
  plainRoute(`GET ${HOOK_PATHS[list]}`, async ({ event, context, caller }) =>
    listReply(event, (await readOrganisation(context, caller.orgId))[list] ?? [], hookView),
  ),

  changeRoute(`POST ${HOOK_PATHS[list]}`, ({ event, context, caller: { orgId } }): ChangeRequest<HookWithSecret> => {
    const asks = validate(HookBody, readBody(event));
    return { asks, change: () => createHook(context, { orgId, list }, asks), answer: answer(201) };
  }),

  changeRoute(
    `POST ${HOOK_PATHS[list]}/{id}/rotate-secret`,
    ({ event, context, caller: { orgId } }): ChangeRequest<HookWithSecret> => {
      noBody(event);
      return {
        change: () => rotateHook(context, { orgId, list }, event.pathParameters?.id ?? ''),
        answer: answer(200),
      };
    },
  ),

  changeRoute(`DELETE ${HOOK_PATHS[list]}/{id}`, ({ event, context, caller: { orgId } }) => {
    noBody(event);
    return { change: () => deleteHook(context, { orgId, list }, event.pathParameters?.id ?? '') };
  }),
];

const deliveryView = ({ message, attempts, nextAttemptAtMs, lastError }: Delivery): DeliveryView => ({
  status: nextAttemptAtMs === undefined ? 'failed' : 'retrying',
  attempts,
  nextAttemptAt: nextAttemptAtMs === undefined ? null : isoTime(nextAttemptAtMs),
  lastError: lastError ?? null,
  event: JSON.parse(message.body),
});

const deliveriesRoute = plainRoute(`GET ${HOOK_PATHS.webhooks}/{id}/deliveries`, async ({ event, context, caller }) => {
  const paging = pagingIn(validate(PageQuery, readQuery(event)));
  const hook = (await readOrganisation(context, caller.orgId)).webhooks?.find(
    ({ id }) => id === event.pathParameters?.id,
  );
  if (!hook) return notFound('webhook');
  const { items, nextCursor } = await listDeliveries(context, hook.id, paging);
  return json(200, { items: items.map(deliveryView), nextCursor });
});

export const HOOK_ROUTES = [...routesFor('hooks'), ...routesFor('webhooks'), deliveriesRoute];
