import '../quiet-sdk.ts';
import { parseArgs } from 'node:util';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { InitRequest, InitResult } from '../../lambdas/credentials/init-organisation.ts';
import { Remedy } from '../remedy.ts';
import { OUTPUTS } from '../stack/outputs.ts';

/** Makes an admin key on a deployed stack, and its organisation if that is new. IAM decides who may. */
export async function init(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      stack: { type: 'string', default: 'Orderonce' },
      organisation: { type: 'string', default: 'default' },
      region: { type: 'string' },
      profile: { type: 'string' },
      json: { type: 'boolean', default: false },
    },
  });
  const { stack, organisation, region, profile } = values;

  const { Stacks } = await new CloudFormationClient({ region, profile })
    .send(new DescribeStacksCommand({ StackName: stack }))
    .catch(explain(`Could not read the stack ${stack}`, 'Check --stack, --region and your AWS credentials.'));
  const output = (name: string): string | undefined =>
    Stacks?.[0]?.Outputs?.find(({ OutputKey }) => OutputKey === name)?.OutputValue;
  const [url, FunctionName] = [output(OUTPUTS.url), output(OUTPUTS.initFunction)];
  if (!FunctionName)
    throw new Remedy(`The stack ${stack} has no ${OUTPUTS.initFunction} output. Run "npx cdk deploy" first.`);

  // A silent retry would make a second key that nobody ever sees.
  const { Payload, FunctionError } = await new LambdaClient({ region, profile, maxAttempts: 1 })
    .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify({ organisation } satisfies InitRequest) }))
    .catch(explain(`Could not invoke ${FunctionName}`, 'It is safe to run this again.'));
  const answer = JSON.parse(Payload?.transformToString() ?? '{}');
  if (FunctionError) throw new Remedy(`No key was made: ${answer.errorMessage}`);

  const result = { url, ...(answer as InitResult) };
  console.log(
    values.json
      ? JSON.stringify(result)
      : `Made an admin key for the organisation "${organisation}". It is shown only this once.\n\n  export URL=${url} API_KEY=${result.apiKey}\n`,
  );
}

const explain =
  (what: string, remedy: string) =>
  (error: Error): never => {
    throw new Remedy(`${what} (${error.message}). ${remedy}`);
  };
