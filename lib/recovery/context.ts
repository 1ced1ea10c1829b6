import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Context } from '../../lambdas/domain/context.ts';
import { dynamoTable } from '../../lambdas/platform/aws/dynamo-table.ts';
import { systemClock as clock } from '../../lambdas/platform/clock.ts';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { systemRandom } from '../../lambdas/platform/ids.ts';
import { createKeyring } from '../../lambdas/platform/keyring.ts';
import { ADAPTERS } from '../../lambdas/venues/adapters.ts';
import { explain } from '../stack/deployed-stack.ts';
import type { Deployment } from './deployment.ts';

/** What the functions' own code needs, to run here on `tableName`. Each of `venues` is TYPE=FILE. */
export async function contextFor(deployment: Deployment, tableName: string, venues: string[]): Promise<Context> {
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
      ? {
          url: environment.PAPER_URL,
          tableName: environment.PAPER_TABLE_NAME ?? '',
          keyring: () => Promise.reject(new Error('A recovery opens no paper account')),
        }
      : undefined,
    deadlineMs: Infinity,
  };
}
