import { HOOKS, HookBody } from '../../http/provisioning/organisation.ts';
import { AuditQuery } from '../../http/routes/audit.ts';
import { ShortListQuery } from '../../http/short-list.ts';
import { created, DONE, named, ok, type Section } from '../description.ts';
import { Hook, Organisation, withSecret } from '../schemas/access.ts';
import { AuditEntry } from '../schemas/audit.ts';
import { pageOf } from '../schemas/common.ts';

const HookWithSecret = withSecret('HookWithSecret', Hook, 'secret');

export const ORGANISATION: Section = {
  name: 'Organisation',
  description: 'What holds for all accounts: the kill switch, pre-trade hooks and the audit log.',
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
      query: AuditQuery,
      answers: ok(pageOf(AuditEntry), 'Newest first.'),
    },
    [`POST ${HOOKS}`]: {
      operationId: 'createHook',
      summary: 'Add a pre-trade hook',
      description:
        'It gets a POST for each order, signed as Standard Webhooks specifies, and must answer `{"allow": true}`.',
      body: named('HookRequest', HookBody),
      answers: created(HookWithSecret),
    },
    [`GET ${HOOKS}`]: {
      operationId: 'listHooks',
      summary: 'List pre-trade hooks',
      query: ShortListQuery,
      answers: ok(pageOf(Hook), 'The hooks.'),
    },
    [`POST ${HOOKS}/{id}/rotate-secret`]: {
      operationId: 'rotateHookSecret',
      summary: "Rotate a hook's secret",
      answers: ok(HookWithSecret, 'The same id, with a new secret.'),
    },
    [`DELETE ${HOOKS}/{id}`]: { operationId: 'deleteHook', summary: 'Remove a pre-trade hook', answers: DONE },
  },
};
