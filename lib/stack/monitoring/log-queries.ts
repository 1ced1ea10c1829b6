import { CfnQueryDefinition, type ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

const LINE =
  'fields @timestamp, message, route, httpStatus, code, outcome, idempotencyKey, operationId, orderId, ref, keyId';

/** In the Logs Insights language. */
const QUERIES: Record<string, string[]> = {
  'Everything about one id': [LINE, "filter @message like 'PUT THE ID HERE'", 'sort @timestamp asc'],
  'Requests that failed': [
    `${LINE}, error.message`,
    "filter message = 'request' and httpStatus >= 500",
    'sort @timestamp desc',
  ],
  'Requests by route and answer': [
    "filter message = 'request'",
    'stats count(*) as requests by route, httpStatus, code',
    'sort requests desc',
  ],
  'Replays and conflicts by API key': [
    "filter message = 'request' and (replayed = 1 or code like 'idempotency_' or code = 'unresolved_duplicate')",
    'stats count(*) as requests by keyId, code',
    'sort requests desc',
  ],
  'Unknowns and breaks': [
    `${LINE}, accountId, cause, was, status`,
    "filter message in ['outcome unknown', 'lookup failed', 'reconciled', 'reconciliation break', 'order missing', 'exit given up']",
    'sort @timestamp desc',
  ],
};

export function saveLogQueries(scope: Construct, stackName: string, logGroups: ILogGroup[]): void {
  for (const [name, commands] of Object.entries(QUERIES)) {
    new CfnQueryDefinition(scope, name, {
      name: `${stackName}/${name}`,
      queryString: commands.join('\n| '),
      logGroupNames: logGroups.map(({ logGroupName }) => logGroupName),
    });
  }
}
