import { parseArgs } from 'node:util';
import { contextFor } from '../recovery/context.ts';
import { type RecoveryReport, recover as runRecovery } from '../recovery/recover.ts';
import { explain, STACK_FLAGS } from '../stack/deployed-stack.ts';
import { Misuse } from './exit.ts';

const FLAGS = {
  ...STACK_FLAGS,
  table: { type: 'string' },
  'root-secret': { type: 'string' },
  data: { type: 'string' },
  'dynamodb-endpoint': { type: 'string' },
  since: { type: 'string' },
  skip: { type: 'string', multiple: true },
  venue: { type: 'string', multiple: true },
  resume: { type: 'boolean', default: false },
  undeploy: { type: 'boolean', default: false },
  'dry-run': { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
} as const;

const AGAIN = 'It is safe to run this again.';

const RESUMING = `

No new orders are taken until an admin key calls POST /v1/organisation/deploy. Cancels and closes work meanwhile.`;

/** Makes a restored table safe to trade on, and puts the stack on it. It runs here, with the caller's own IAM rights. */
export async function recover(args: string[]): Promise<void> {
  const { values: flags } = parseArgs({ args, options: FLAGS });
  const { data, stack, region, profile, since, skip = [], venue = [] } = flags;
  if (!data && !flags.table) throw new Misuse('Name the restored table with --table, or a local stack with --data.');
  if (flags.resume && flags.undeploy) throw new Misuse('Give --resume or --undeploy, not both.');
  if (since && !(/(Z|[+-]\d\d:\d\d)$/.test(since) && Date.parse(since) > 0))
    throw new Misuse(`--since takes a time with a zone, such as 2027-01-04T14:30:00Z, not "${since}".`);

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
      undeploy: !flags.resume,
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

const inWords = (report: RecoveryReport): string => `
${report.dryRun ? 'Nothing was changed. A recovery would have:' : `The stack answers again, on ${report.table}. The recovery:`}

  marked ${report.markedUnknown} open operations unknown
  rebuilt ${report.rebuiltOperations} operations and ${report.rebuiltKeys} keys from the venues' orders since ${report.since}
  removed ${report.removedPointers} records that led nowhere, or to an older use of their key
${report.undeployedAccounts.map((id) => `  left ${id} undeployed and unread: a retry on it could trade again\n`).join('')}\
${report.undeployedOrganisations ? '  left every organisation undeployed\n' : ''}
Lost for good, if they came after the moment of the restore: voids, revocations and rotations of keys, kill switches
thrown, new accounts, keys and hooks, and the records of cancels, amendments and refused orders. Do those again now.\
${report.undeployedOrganisations ? RESUMING : ''}`;
