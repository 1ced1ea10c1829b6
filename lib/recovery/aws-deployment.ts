import { CloudFormationClient, type Stack, UpdateStackCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { GetFunctionConfigurationCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetSecretValueCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { awsConfig } from '../../lambdas/platform/aws/config.ts';
import { systemClock as clock } from '../../lambdas/platform/clock.ts';
import { HOUR_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { describeStack, initFunctionOf, type StackAddress } from '../stack/deployed-stack.ts';
import { parameterNamed } from '../stack/outputs.ts';
import { UserError } from '../user-error.ts';
import type { Deployment } from './deployment.ts';

const POLL_EVERY_MS = 2 * SECOND_MS;

/** `rootSecretArn` holds the secret of the stack that the table came from, if that was another stack. */
export async function awsDeployment(address: StackAddress, rootSecretArn?: string): Promise<Deployment> {
  const { stack: StackName, ...where } = address;
  const { Environment, Timeout = 0 } = await new LambdaClient(where).send(
    new GetFunctionConfigurationCommand({ FunctionName: initFunctionOf(await describeStack(address)) }),
  );
  const environment: Deployment['environment'] = Environment?.Variables ?? {};
  const secrets = new SecretsManagerClient(where);
  const { SecretString = '' } = await secrets.send(
    new GetSecretValueCommand({ SecretId: rootSecretArn ?? environment.ROOT_SECRET_ARN }),
  );

  return {
    dynamodb: new DynamoDBClient({ ...awsConfig, ...where }),
    hasBackups: true,
    environment,
    functionTimeoutMs: Timeout * SECOND_MS,
    rootSecret: SecretString,

    async update(wanted) {
      // The new recovery id restarts the functions, so none keeps the old secret.
      if (rootSecretArn)
        await secrets.send(new PutSecretValueCommand({ SecretId: environment.ROOT_SECRET_ARN, SecretString }));
      const before = await stableStack(address);
      const values = before.Parameters?.map(({ ParameterKey = '' }) => {
        const name = parameterNamed(ParameterKey);
        return name ? { ParameterKey, ParameterValue: wanted[name] } : { ParameterKey, UsePreviousValue: true };
      });
      await new CloudFormationClient(where).send(
        new UpdateStackCommand({
          StackName,
          UsePreviousTemplate: true,
          Parameters: values,
          Capabilities: before.Capabilities,
        }),
      );
      const after = await stableStack(address);
      const isSet = after.Parameters?.some(({ ParameterValue }) => ParameterValue === wanted.RecoveryId);
      if (!isSet || after.StackStatus !== 'UPDATE_COMPLETE')
        throw new UserError(
          `The update of ${StackName} ended as ${after.StackStatus}. See its events, and run this again.`,
        );
    },

    close: async () => {},
  };
}

/** An update may be under way from a run that was interrupted. */
async function stableStack(address: StackAddress): Promise<Stack> {
  for (const untilMs = clock.nowMs() + HOUR_MS; clock.nowMs() < untilMs; await clock.sleep(POLL_EVERY_MS)) {
    const stack = await describeStack(address);
    if (!stack.StackStatus?.endsWith('IN_PROGRESS')) return stack;
  }
  throw new UserError(`The stack ${address.stack} is still being updated. Run this again when that has ended.`);
}
