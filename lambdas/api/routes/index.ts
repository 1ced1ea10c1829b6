import type { Access } from '../../accounts/credentials/credential.ts';
import { METATRADER_READS } from '../metatrader/reads.ts';
import { METATRADER_TRADES } from '../metatrader/trade.ts';
import { ACCOUNT_CHANGES, ACCOUNT_CREATION, ACCOUNT_READS } from '../provisioning/accounts.ts';
import { CREDENTIAL_ROUTES, NARROWING_ROUTES } from '../provisioning/credentials.ts';
import { HOOK_ROUTES } from '../provisioning/hooks.ts';
import { ORGANISATION_ROUTES, readOrganisationRoute } from '../provisioning/organisation.ts';
import { paperAccessRoute } from '../provisioning/paper-access.ts';
import { PROFILE_ROUTES } from '../provisioning/profiles.ts';
import type { Route } from '../route.ts';
import { accountAuditRoute, organisationAuditRoute } from './audit.ts';
import { allocationRoute, batchRoute } from './batches.ts';
import { listOperationsRoute, listOrdersRoute } from './lists.ts';
import { amendOrderRoute, cancelOrderRoute, placeOrderRoute, replaceOrderRoute } from './orders.ts';
import { cancelAllRoute, closePositionRoute, liquidateRoute } from './positions.ts';
import { readBatchRoute, readOperationRoute, readOrderRoute } from './reads.ts';
import { resolveRoute } from './resolve.ts';
import { traceRoute } from './trace.ts';
import { balanceRoute, executionsRoute, positionsRoute } from './venue-reads.ts';
import { voidKeyRoute } from './void-key.ts';

/** A route exists only by being here, under the access that it needs. */
const BY_ACCESS: Record<Access, Route[]> = {
  read: [
    readOrderRoute,
    readOperationRoute,
    readBatchRoute,
    traceRoute,
    listOperationsRoute,
    listOrdersRoute,
    positionsRoute,
    executionsRoute,
    balanceRoute,
    accountAuditRoute,
    readOrganisationRoute,
    ...ACCOUNT_READS,
    ...METATRADER_READS,
    ...NARROWING_ROUTES,
  ],
  trade: [
    placeOrderRoute,
    cancelOrderRoute,
    amendOrderRoute,
    replaceOrderRoute,
    voidKeyRoute,
    closePositionRoute,
    cancelAllRoute,
    liquidateRoute,
    batchRoute,
    allocationRoute,
    paperAccessRoute,
    ...METATRADER_TRADES,
  ],
  manage: [...ACCOUNT_CHANGES, resolveRoute],
  own: [
    ...ACCOUNT_CREATION,
    ...PROFILE_ROUTES,
    ...CREDENTIAL_ROUTES,
    ...ORGANISATION_ROUTES,
    ...HOOK_ROUTES,
    organisationAuditRoute,
  ],
};

export const ROUTES: readonly (Route & { needs: Access })[] = Object.entries(BY_ACCESS).flatMap(([needs, routes]) =>
  routes.map((route) => ({ ...route, needs: needs as Access })),
);
