import { AuditEntry } from '../../../orders/views/schemas/audit.ts';
import { pageOf } from '../../../orders/views/schemas/common.ts';
import { PageQuery } from '../../routes/lists.ts';
import { DONE, ok, type Section } from '../description.ts';
import { Organisation } from '../schemas/access.ts';

export const ORGANISATION: Section = {
  name: 'Organisation',
  description: 'What holds for all accounts: the kill switch and the audit log.',
  routes: {
    'GET /v1/organisation': {
      operationId: 'getOrganisation',
      summary: 'Read the organisation',
      answers: ok(Organisation, 'The one that this key belongs to.'),
    },
    'POST /v1/organisation/undeploy': {
      operationId: 'undeployOrganisation',
      summary: 'Throw the kill switch for all accounts',
      answers: DONE,
    },
    'POST /v1/organisation/deploy': {
      operationId: 'deployOrganisation',
      summary: "Lift the organisation's kill switch",
      answers: DONE,
    },
    'GET /v1/audit': {
      operationId: 'listAudit',
      summary: "List the organisation's changes, voids and key conflicts",
      query: PageQuery,
      answers: ok(pageOf(AuditEntry), 'Newest first.'),
    },
  },
};
