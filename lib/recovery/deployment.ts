import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Context } from '../../lambdas/domain/context.ts';
import { dynamoTable } from '../../lambdas/platform/aws/dynamo-table.ts';
import { systemClock as clock } from '../../lambdas/platform/clock.ts';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { systemRandom } from '../../lambdas/platform/ids.ts';
import { createKeyring } from '../../lambdas/platform/keyring.ts';
import type { Variable } from '../../lambdas/platform/settings.ts';
import { ADAPTERS } from '../../lambdas/venues/adapters.ts';
import type { StackParameters } from '../stack/outputs.ts';
import { asUserError } from '../user-error.ts';

/** What a recovery needs from a stack, on AWS or on this machine. */
export interface Deployment {
  dynamodb: DynamoDBClient;
  /** DynamoDB Local has no backups to turn on. */
  hasBackups: boolean;
  /** The environment variables of the stack's functions. */
  environment: Partial<Record<Variable, string>>;
  functionTimeoutMs: number;
  rootSecret: string;
  /** Returns once no function can start with the old values. */
  update(parameters: Required<StackParameters>): Promise<void>;
  close(): Promise<void>;
}

/** Lets the functions' code run in this process, on `tableName`. Each of `venues` is TYPE=FILE. */
export async function contextFor(deployment: Deployment, tableName: string, venues: string[]): Promise<Context> {
  const { dynamodb, environment, rootSecret } = deployment;
  const adapters = new Map(ADAPTERS);
  for (const [type = '', path = ''] of venues.map((entry) => entry.split(/=(.*)/))) {
    const module = await import(pathToFileURL(resolve(path)).href).catch(
      asUserError(`Could not load the ${type} adapter`, '--venue takes TYPE=FILE.'),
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
