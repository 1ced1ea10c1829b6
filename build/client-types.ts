import type * as access from '../lambdas/api/openapi/schemas/access.ts';
import type { AccountView } from '../lambdas/api/openapi/schemas/account.ts';
import type * as holdings from '../lambdas/api/openapi/schemas/holdings.ts';
import type { AuditEntryView } from '../lambdas/orders/views/schemas/audit.ts';
import type * as trade from '../lambdas/orders/views/schemas/submission.ts';
import type { TraceView } from '../lambdas/orders/views/schemas/trace.ts';
import type * as client from '../lib/client/types.ts';

/** The client has no dependencies, so it states its types itself. The compiler holds them to the API's schemas here. */

type Fits<Sent extends Promised, Promised> = Sent;

export type ClientTypesHold = [
  Fits<trade.OperationView, client.Operation>,
  Fits<trade.BatchView, client.Batch>,
  Fits<trade.DryRunView, client.DryRun>,
  Fits<TraceView, client.Trace>,
  Fits<holdings.BalanceView, client.Balance>,
  Fits<holdings.PositionView, client.Position>,
  Fits<holdings.AccountExecutionView, client.AccountExecution>,
  Fits<AccountView, client.Account>,
  Fits<AuditEntryView, client.AuditEntry>,
  Fits<access.CredentialView, client.ApiKey>,
  Fits<access.HookView, client.Hook>,
  Fits<access.OrganisationView, client.Organisation>,
];
