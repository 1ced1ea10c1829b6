import type { Command } from 'commander';
import type { Deployment } from '../recovery/deployment.ts';
import type { RecoveryReport } from '../recovery/recover.ts';
import type { StackAddress } from '../stack/deployed-stack.ts';
import { asUserError } from '../user-error.ts';
import { UsageError } from './exit.ts';
import { checked, DYNAMODB_ENDPOINT, repeatable, withStackOptions } from './options.ts';

type Options = StackAddress &
  Partial<
    Record<'table' | 'rootSecret' | 'since' | 'data' | 'dynamodbEndpoint', string> &
      Record<'skip' | 'venue', string[]> &
      Record<'dryRun' | 'resume' | 'undeploy' | 'json', boolean>
  >;

const zonedTime = checked(
  '--since',
  'a time with a zone, such as 2027-01-04T14:30:00Z',
  (time) => /(Z|[+-]\d\d:\d\d)$/.test(time) && Date.parse(time) > 0,
);

export function recover(program: Command): void {
  const command = program
    .command('recover')
    .usage('--table NAME [options]')
    .description('Make a restored table safe to trade on, and switch the stack to it.')
    .option('--table <NAME>', 'The restored table')
    .option('--dry-run', 'Say what would be done, and change nothing')
    .option('--root-secret <ARN>', "The old stack's root secret, if the table came from another stack")
    .option('--since <TIME>', "Read the venues' orders from further back than the table suggests", zonedTime)
    .option('--skip <ACCOUNT>', "Do not read this account's venue, and leave it undeployed (repeatable)", repeatable)
    .option('--resume', 'Accept new orders at once, although the restore may have undone a kill switch')
    .option('--undeploy', 'Leave every organisation undeployed until you resume trading (the default)')
    .option('--venue <TYPE=FILE>', 'Your own venue adapter, as JavaScript (repeatable)', repeatable)
    .option('--data <DIR>', 'Recover a local stack, which must be stopped. --table is then optional.')
    .option(...DYNAMODB_ENDPOINT);
  withStackOptions(command).action(recoverTable);
}

/** The recovery runs in this process, with the caller's own IAM rights. */
async function recoverTable(options: Options): Promise<void> {
  const { table, data, since, skip = [], venue = [], resume, undeploy, dryRun = false, json } = options;
  if (!data && !table) throw new UsageError('Name the restored table with --table, or a local stack with --data');
  if (resume && undeploy) throw new UsageError('Give --resume or --undeploy, not both');

  const { contextFor } = await import('../recovery/deployment.ts');
  const recovery = await import('../recovery/recover.ts');
  const deployment = await openDeployment(options);
  try {
    const tableName = table ?? deployment.environment.TABLE_NAME ?? '';
    const context = await contextFor(deployment, tableName, venue);
    const sinceMs = since ? Date.parse(since) : undefined;
    const report = await recovery
      .recover(context, deployment, { tableName, sinceMs, skip, undeploy: !resume, dryRun, log: console.error })
      .catch(asUserError('The recovery did not finish', 'It is safe to run this again.'));
    console.log(json ? JSON.stringify(report) : inWords(report));
  } finally {
    await deployment.close();
  }
}

async function openDeployment({
  data,
  dynamodbEndpoint,
  rootSecret,
  stack,
  region,
  profile,
}: Options): Promise<Deployment> {
  if (data) {
    const { localDeployment } = await import('../recovery/local-deployment.ts');
    return localDeployment({ dataDirectory: data, dynamodbUrl: dynamodbEndpoint });
  }
  const { awsDeployment } = await import('../recovery/aws-deployment.ts');
  return awsDeployment({ stack, region, profile }, rootSecret).catch(
    asUserError("Could not read the stack's settings", 'Nothing was changed.'),
  );
}

const RESUMING = `

No new orders are taken until an admin key calls POST /v1/organisation/deploy. Cancels and closes work meanwhile.`;

const inWords = (report: RecoveryReport): string => `
${report.dryRun ? 'Nothing was changed. A recovery would have:' : `The stack answers again, on ${report.table}. The recovery:`}

  marked ${report.markedUnknown} open operations unknown
  rebuilt ${report.rebuiltOperations} operations and ${report.rebuiltKeys} keys from the venues' orders since ${report.since}
  removed ${report.removedPointers} records that pointed to nothing, or to an older use of their key
${report.undeployedAccounts.map((id) => `  left ${id} undeployed and unread: a retry on it could trade again\n`).join('')}\
${report.undeployedOrganisations ? '  left every organisation undeployed\n' : ''}
Lost for good, if they came after the moment of the restore: voids, revocations and rotations of keys, uses of a kill
switch, new accounts, keys and hooks, and the records of cancels, amendments and refused orders. Repeat those changes now.\
${report.undeployedOrganisations ? RESUMING : ''}`;
