import { parseArgs } from 'node:util';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { InitRequest, InitResult } from '../../lambdas/accounts/credentials/init-organisation.ts';
import { describeStack, explain, initFunctionOf, outputOf, STACK_FLAGS } from '../stack/deployed-stack.ts';
import { OUTPUTS } from '../stack/outputs.ts';
import { UserError } from '../user-error.ts';
import { exportLine } from './export-line.ts';

/** Makes an admin key on a deployed stack, and its organisation if that is new. IAM decides who may. */
export async function init(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      ...STACK_FLAGS,
      organisation: { type: 'string', default: 'default' },
      json: { type: 'boolean', default: false },
    },
  });
  const { stack, organisation, region, profile } = values;

  const deployed = await describeStack({ stack, region, profile });
  const [url, FunctionName] = [outputOf(deployed, OUTPUTS.url), initFunctionOf(deployed)];

  // A silent retry would make a second key that nobody ever sees.
  const { Payload, FunctionError } = await new LambdaClient({ region, profile, maxAttempts: 1 })
    .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify({ organisation } satisfies InitRequest) }))
    .catch(explain(`Could not invoke ${FunctionName}`, 'It is safe to run this again.'));
  const answer = JSON.parse(Payload?.transformToString() ?? '{}');
  if (FunctionError) throw new UserError(`No key was made: ${answer.errorMessage}`);

  const result = { url, ...(answer as InitResult) };
  console.log(
    values.json
      ? JSON.stringify(result)
      : `Made an admin key for the organisation "${organisation}". It is shown only this once.\n\n  ${exportLine(url ?? '', result.apiKey)}\n`,
  );
}
