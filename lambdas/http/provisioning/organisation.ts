import { overtakenByUndeploy } from '../../accounts/kill-switch.ts';
import { readOrganisation, switchOrganisation } from '../../accounts/organisation.ts';
import { isoTime } from '../../core/clock.ts';
import type { Hook } from '../../guards/hooks.ts';
import { createHook, deleteHook, type HookWithSecret, rotateHook } from '../../guards/manage-hooks.ts';
import type { HookView, OrganisationView } from '../../openapi/schemas/access.ts';
import { readBody } from '../body.ts';
import { changeRoute, noBody, shownOnce, type Wish } from '../change-route.ts';
import { json } from '../reply.ts';
import { plainRoute, type Route } from '../route.ts';
import { object, optional, validate } from '../schema.ts';
import { listReply } from '../short-list.ts';
import { accountIds, hookUrl, name } from './fields.ts';

export const HOOKS = '/v1/pretrade-hooks';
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

export const readOrganisationRoute = plainRoute('GET /v1/organisation', async ({ context, caller }) => {
  const { id, name, undeployed } = await readOrganisation(context, caller.orgId);
  return json(200, { id, name, state: undeployed ? 'UNDEPLOYED' : 'DEPLOYED' } satisfies OrganisationView);
});

const switchRoute = (action: 'deploy' | 'undeploy'): Route =>
  changeRoute(`POST /v1/organisation/${action}`, ({ event, context, caller }) => {
    noBody(event);
    const overtaken = overtakenByUndeploy();
    return {
      async change() {
        const organisation = await readOrganisation(context, caller.orgId);
        return (
          (action === 'deploy' && overtaken(organisation)) ||
          switchOrganisation(context, organisation, action === 'undeploy')
        );
      },
    };
  });

export const ORGANISATION_ROUTES = [
  switchRoute('deploy'),
  switchRoute('undeploy'),

  plainRoute(`GET ${HOOKS}`, async ({ event, context, caller }) => {
    const { hooks = [] } = await readOrganisation(context, caller.orgId);
    return listReply(event, hooks, hookView);
  }),

  changeRoute(`POST ${HOOKS}`, ({ event, context, caller }): Wish<HookWithSecret> => {
    const asks = validate(HookBody, readBody(event));
    return { asks, change: () => createHook(context, caller.orgId, asks), answer: answer(201) };
  }),

  changeRoute(`POST ${HOOKS}/{id}/rotate-secret`, ({ event, context, caller }): Wish<HookWithSecret> => {
    noBody(event);
    return { change: () => rotateHook(context, caller.orgId, event.pathParameters?.id ?? ''), answer: answer(200) };
  }),

  changeRoute(`DELETE ${HOOKS}/{id}`, ({ event, context, caller }) => {
    noBody(event);
    return { change: () => deleteHook(context, caller.orgId, event.pathParameters?.id ?? '') };
  }),
];
