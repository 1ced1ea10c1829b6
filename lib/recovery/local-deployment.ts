import { existsSync } from 'node:fs';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { localSecret } from '../local/aws-endpoint.ts';
import { DataDirectory } from '../local/data-directory.ts';
import { localAwsConfig } from '../local/local-aws-config.ts';
import type { FunctionProperties } from '../local/local-function.ts';
import { type LocalOptions, startLocalStack } from '../local/local-stack.ts';
import { OUTPUTS } from '../stack/outputs.ts';
import { UserError } from '../user-error.ts';
import type { Deployment } from './deployment.ts';

/** Starts the stack halted, so that only its paper venue answers. */
export async function localDeployment(
  options: Pick<LocalOptions, 'dataDirectory' | 'dynamodbUrl'>,
): Promise<Deployment> {
  if (!existsSync(options.dataDirectory)) throw new UserError(`There is no data at ${options.dataDirectory}.`);
  const stack = await startLocalStack({ ...options, port: 0, parameters: { RecoveryId: 'halted' } });
  const data = new DataDirectory(options.dataDirectory);
  const { template } = stack;
  const init = template
    .resources<FunctionProperties>('AWS::Lambda::Function')
    .find(({ id }) => id === template.outputs()[OUTPUTS.initFunction]);
  const environment: Deployment['environment'] = init?.properties.Environment?.Variables ?? {};

  return {
    dynamodb: new DynamoDBClient(localAwsConfig(stack.dynamodbUrl)),
    hasBackups: false,
    environment,
    // The stopped stack's functions have already ended.
    functionTimeoutMs: 0,
    rootSecret: localSecret(data.load().seed, environment.ROOT_SECRET_ARN ?? ''),
    update: async (parameters) => data.save({ ...data.load(), parameters }),
    close: stack.stop,
  };
}
