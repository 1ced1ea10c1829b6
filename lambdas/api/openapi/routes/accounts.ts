import * as z from 'zod';
import { AuditEntry } from '../../../orders/views/schemas/audit.ts';
import { pageOf } from '../../../orders/views/schemas/common.ts';
import { ADAPTERS } from '../../../venues/adapters.ts';
import { ACCOUNT_PATH } from '../../metatrader/dialect.ts';
import {
  accountUpdateBody,
  newAccountBody,
  ReliabilityBody,
  RiskManagementBody,
} from '../../provisioning/account-body.ts';
import { PageQuery } from '../../routes/lists.ts';
import { ShortListQuery } from '../../short-list.ts';
import { created, DONE, named, ok, type Section } from '../description.ts';
import { Account, MetaApiAccount } from '../schemas/account.ts';
import { MetaApiError } from '../schemas/errors.ts';

const NewAccount = named(
  'AccountRequest',
  newAccountBody({ adapters: ADAPTERS }),
  '`venue.type` is required, unless the profile gives it. Each type needs its own secrets.',
);
const AccountUpdate = named(
  'AccountUpdateRequest',
  accountUpdateBody({ adapters: ADAPTERS }),
  'The fields that change.',
);

export const ACCOUNTS: Section = {
  name: 'Accounts',
  description: "An account is one login at a broker. The routes under `/users/current` are MetaApi's forms.",
  routes: {
    'POST /v1/accounts': {
      operationId: 'createAccount',
      summary: 'Register an account',
      description:
        'Checks the login. The account is then ready to trade. A deleted account comes back with its id and its limits.',
      body: NewAccount,
      answers: created(Account, 'Location'),
    },
    'GET /v1/accounts': {
      operationId: 'listAccounts',
      summary: 'List accounts',
      query: ShortListQuery,
      answers: ok(pageOf(Account), 'Those that this key can reach.'),
    },
    'GET /v1/accounts/{accountId}': {
      operationId: 'getAccount',
      summary: 'Read an account',
      answers: ok(Account, 'The account.'),
    },
    'PATCH /v1/accounts/{accountId}': {
      operationId: 'updateAccount',
      summary: 'Update an account, or rotate its secrets',
      body: AccountUpdate,
      answers: ok(Account, 'The account as it now is.'),
    },
    'POST /users/current/accounts': {
      operationId: 'createMetaApiAccount',
      summary: "Register an account, in MetaApi's form",
      keyedBy: 'header_or_transaction_id',
      body: NewAccount,
      answers: {
        ...created(Account, 'Location'),
        202: {
          description: 'The first call with this `transaction-id` is still running.',
          schema: MetaApiError,
          headers: ['Retry-After'],
        },
      },
    },
    'GET /users/current/accounts': {
      operationId: 'listMetaApiAccounts',
      summary: "List accounts, in MetaApi's form",
      answers: ok(z.array(MetaApiAccount), 'All that this key can reach.'),
    },
    [`GET ${ACCOUNT_PATH}`]: {
      operationId: 'getMetaApiAccount',
      summary: "Read an account, in MetaApi's form",
      answers: ok(MetaApiAccount, 'The account.'),
    },
    [`PUT ${ACCOUNT_PATH}`]: {
      operationId: 'updateMetaApiAccount',
      summary: "Update an account, in MetaApi's form",
      body: AccountUpdate,
      answers: DONE,
    },
    [`DELETE ${ACCOUNT_PATH}`]: {
      operationId: 'deleteAccount',
      summary: 'Delete an account',
      description: 'Refused while an operation is unsettled or an order is working. Its history stays.',
      answers: DONE,
    },
    [`PUT ${ACCOUNT_PATH}/credentials`]: {
      operationId: 'updateAccountCredentials',
      summary: "Rotate an account's secrets",
      description: 'The body must have a secret, such as `password`. It must open the same venue account.',
      body: AccountUpdate,
      answers: DONE,
    },
    [`POST ${ACCOUNT_PATH}/undeploy`]: {
      operationId: 'undeployAccount',
      summary: "Throw an account's kill switch",
      description:
        'It takes no new exposure from then on, and widening or removing a stop-loss needs `manage`. What is resting at the venue is not canceled.',
      answers: DONE,
    },
    [`POST ${ACCOUNT_PATH}/deploy`]: {
      operationId: 'deployAccount',
      summary: 'Check the login, and lift the kill switch',
      answers: DONE,
    },
    [`POST ${ACCOUNT_PATH}/redeploy`]: {
      operationId: 'redeployAccount',
      summary: "Take up the profile's current tuning, and deploy",
      answers: DONE,
    },
    [`POST ${ACCOUNT_PATH}/increase-reliability`]: {
      operationId: 'increaseReliability',
      summary: 'Add a second address of the same venue account',
      body: ReliabilityBody,
      answers: DONE,
    },
    [`POST ${ACCOUNT_PATH}/enable-risk-management-api`]: {
      operationId: 'enableRiskManagement',
      summary: "Set an account's limits, in MetaApi's form",
      description: 'Limits hold as soon as they are set, by this route or any other. Those left out stay as they are.',
      body: RiskManagementBody,
      answers: DONE,
    },
    [`GET ${ACCOUNT_PATH}/audit`]: {
      operationId: 'listAccountAudit',
      summary: "List an account's trades and changes",
      query: PageQuery,
      answers: ok(pageOf(AuditEntry), 'Newest first.'),
    },
  },
};
