import type { Command } from 'commander';
import type { InitRequest, InitResult } from '../../lambdas/accounts/credentials/init-organisation.ts';
import type { StackAddress } from '../stack/deployed-stack.ts';
import { OUTPUTS } from '../stack/outputs.ts';
import { asUserError, UserError } from '../user-error.ts';
import { withStackOptions } from './options.ts';
import { exportLine } from './session.ts';

export function init(program: Command): void {
  withStackOptions(program.command('init'))
    .description('Create an admin key on a deployed stack, and its organisation if that is new.')
    .option('--organisation <NAME>', 'The organisation that the key belongs to', 'default')
    .action(createAdminKey);
}

/** IAM authorises this: the caller needs the right to invoke the stack's init function. */
async function createAdminKey(options: StackAddress & InitRequest & { json?: boolean }): Promise<void> {
  const { organisation, region, profile, json } = options;
  const { describeStack, initFunctionOf, outputOf } = await import('../stack/deployed-stack.ts');
  const { InvokeCommand, LambdaClient } = await import('@aws-sdk/client-lambda');
  const deployed = await describeStack(options);
  const [url, FunctionName] = [outputOf(deployed, OUTPUTS.url), initFunctionOf(deployed)];

  // A silent retry would create a second key that nobody ever sees.
  const { Payload, FunctionError } = await new LambdaClient({ region, profile, maxAttempts: 1 })
    .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify({ organisation } satisfies InitRequest) }))
    .catch(asUserError(`Could not invoke ${FunctionName}`, 'It is safe to run this again.'));
  const answer = JSON.parse(Payload?.transformToString() ?? '{}');
  if (FunctionError) throw new UserError(`No key was made: ${answer.errorMessage}`);

  const result = { url, ...(answer as InitResult) };
  console.log(
    json
      ? JSON.stringify(result)
      : `Made an admin key for the organisation "${organisation}". It is shown only this once.\n\n  ${exportLine(url ?? '', result.apiKey)}\n`,
  );
}
