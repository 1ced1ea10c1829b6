import { overtakenByUndeploy } from '../../accounts/kill-switch.ts';
import { readOrganisation, switchOrganisation } from '../../accounts/organisation.ts';
import { type AuditEntry, organisationLog } from '../../orders/trace/audit-log.ts';
import { isoTime } from '../../platform/clock.ts';
import { decodeTime } from '../../platform/ids.ts';
import { changeRoute } from '../change-route.ts';
import { PageQuery, pageReply, pagingIn } from '../paging.ts';
import { json } from '../reply.ts';
import { type Authenticated, openapi, route, type View } from '../route.ts';

export const auditView = ({ serial, type, by, outcome, details }: AuditEntry): View<'AuditEntry'> => ({
  ...details,
  time: isoTime(decodeTime(serial)),
  type,
  actor: by.actor,
  reason: by.reason ?? null,
  route: by.route,
  idempotencyKey: by.idempotencyKey ?? null,
  key_id: by.credentialId ?? null,
  outcome,
});

function parseSwitch({ context, caller }: Authenticated, undeployed: boolean) {
  const overtaken = overtakenByUndeploy();
  return {
    async change() {
      const organisation = await readOrganisation(context, caller.orgId);
      return (!undeployed && overtaken(organisation)) || switchOrganisation(context, organisation, undeployed);
    },
  };
}

export const ORGANISATION_ROUTES = [
  route('GET /v1/organisation', {
    access: 'read',
    docs: openapi({
      operationId: 'getOrganisation',
      summary: 'Read the organisation',
      responses: { 200: ['Organisation', 'The one that this key belongs to.'] },
    }),
    async handle({ context, caller }) {
      const { id, name, undeployed } = await readOrganisation(context, caller.orgId);
      return json(200, { id, name, state: undeployed ? 'UNDEPLOYED' : 'DEPLOYED' } satisfies View<'Organisation'>);
    },
  }),

  changeRoute('POST /v1/organisation/undeploy', {
    access: 'own',
    docs: openapi({ operationId: 'undeployOrganisation', summary: 'Throw the kill switch for all accounts' }),
    parse: (request) => parseSwitch(request, true),
  }),

  changeRoute('POST /v1/organisation/deploy', {
    access: 'own',
    docs: openapi({ operationId: 'deployOrganisation', summary: "Lift the organisation's kill switch" }),
    parse: (request) => parseSwitch(request, false),
  }),

  route('GET /v1/audit', {
    access: 'own',
    query: PageQuery,
    docs: openapi({
      operationId: 'listAudit',
      summary: "List the organisation's changes, voids and key conflicts",
      responses: { 200: ['Page<AuditEntry>', 'Newest first.'] },
    }),
    handle: async ({ context, caller, query }) =>
      pageReply(await organisationLog(context, caller.orgId, pagingIn(query())), auditView),
  }),
];
