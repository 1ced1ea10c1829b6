import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { systemClock as clock } from '../../lambdas/core/clock.ts';
import type { Context } from '../../lambdas/core/context.ts';
import { systemRandom } from '../../lambdas/core/ids.ts';
import { createKeyring } from '../../lambdas/core/keyring.ts';
import { dynamoTable } from '../../lambdas/store/dynamo-table.ts';
import { ADAPTERS } from '../../lambdas/venues/adapters.ts';
import { exchange } from '../../lambdas/venues/http-exchange.ts';
import type { Deployment } from '../recovery/deployment.ts';
import { type RecoveryReport, recover as runRecovery } from '../recovery/recover.ts';
import { Remedy } from '../remedy.ts';
import { explain, STACK_FLAGS } from '../stack/deployed-stack.ts';

const FLAGS = {
  ...STACK_FLAGS,
  table: { type: 'string' },
  'root-secret': { type: 'string' },
  data: { type: 'string' },
  'dynamodb-endpoint': { type: 'string' },
  since: { type: 'string' },
  skip: { type: 'string', multiple: true },
  venue: { type: 'string', multiple: true },
  undeploy: { type: 'boolean', default: false },
  'dry-run': { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
} as const;

const AGAIN = 'It is safe to run this again.';

/** Makes a restored table safe to trade on, and puts the stack on it. It runs here, with the caller's own IAM rights. */
export async function recover(args: string[]): Promise<void> {
  const { values: flags } = parseArgs({ args, options: FLAGS });
  const { data, stack, region, profile, since, skip = [], venue = [] } = flags;
  if (!data && !flags.table) throw new Remedy('Name the restored table with --table, or a local stack with --data.');
  if (since && !(/(Z|[+-]\d\d:\d\d)$/.test(since) && Date.parse(since) > 0))
    throw new Remedy(`--since takes a time with a zone, such as 2027-01-04T14:30:00Z, not "${since}".`);

  const deployment = data
    ? await (await import('../recovery/local-deployment.ts')).localDeployment({
        dataDirectory: data,
        dynamodbUrl: flags['dynamodb-endpoint'],
      })
    : await (await import('../recovery/aws-deployment.ts'))
        .awsDeployment({ stack, region, profile }, flags['root-secret'])
        .catch(explain("Could not read the stack's settings", 'Nothing was changed.'));
  try {
    const tableName = flags.table ?? deployment.environment.TABLE_NAME ?? '';
    const options = {
      tableName,
      sinceMs: since ? Date.parse(since) : undefined,
      skip,
      undeploy: flags.undeploy,
      dryRun: flags['dry-run'],
      say: console.error,
    };
    const report = await runRecovery(await contextFor(deployment, tableName, venue), deployment, options).catch(
      explain('The recovery did not finish', AGAIN),
    );
    console.log(flags.json ? JSON.stringify(report) : inWords(report));
  } finally {
    await deployment.close();
  }
}

async function contextFor(deployment: Deployment, tableName: string, venues: string[]): Promise<Context> {
  const { dynamodb, environment, rootSecret } = deployment;
  const adapters = new Map(ADAPTERS);
  for (const [type = '', path = ''] of venues.map((entry) => entry.split(/=(.*)/))) {
    const module = await import(pathToFileURL(resolve(path)).href).catch(
      explain(`Could not load the ${type} adapter`, '--venue takes TYPE=FILE.'),
    );
    adapters.set(type, module.default);
  }
  const keyring = createKeyring(rootSecret);
  const quiet = (): void => {};
  return {
    clock,
    random: systemRandom,
    table: dynamoTable(dynamodb, tableName, clock),
    keyring,
    settings: JSON.parse(environment.SETTINGS ?? ''),
    log: { info: quiet, warn: quiet, error: (message, fields) => console.error(message, fields) },
    measure: quiet,
    adapters,
    transport: exchange,
    paper: environment.PAPER_URL
      ? { url: environment.PAPER_URL, keyring: () => Promise.reject(new Error('A recovery opens no paper account')) }
      : undefined,
    deadlineMs: Infinity,
  };
}

const inWords = (report: RecoveryReport): string => `
${report.dryRun ? 'Nothing was changed. A recovery would have:' : `The stack is open again, on ${report.table}. The recovery:`}

  marked ${report.markedUnknown} open operations unknown
  rebuilt ${report.rebuiltOperations} operations and ${report.rebuiltKeys} keys from the venues' orders since ${report.since}
  removed ${report.removedPointers} records that led nowhere, or to an older use of their key
${report.undeployedAccounts.map((id) => `  left ${id} undeployed and unread: a retry on it could trade again\n`).join('')}\
${report.undeployedOrganisations ? '  left every organisation undeployed\n' : ''}
Lost for good, if they came after the moment of the restore: voids, revocations and rotations of keys, kill switches
thrown, new accounts, keys and hooks, and the records of cancels, amendments and refused orders. Do those again now.`;
