import { overtakenByUndeploy } from '../../accounts/kill-switch.ts';
import { readOrganisation, switchOrganisation } from '../../accounts/organisation.ts';
import { changeRoute, noBody } from '../change-route.ts';
import type { OrganisationView } from '../openapi/schemas/access.ts';
import { json } from '../reply.ts';
import { plainRoute, type Route } from '../route.ts';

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

export const ORGANISATION_ROUTES = [switchRoute('deploy'), switchRoute('undeploy')];
