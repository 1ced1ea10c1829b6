import { CloudFormationClient, DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { asUserError, UserError } from '../user-error.ts';
import { OUTPUTS } from './outputs.ts';

export interface StackAddress {
  stack: string;
  region?: string;
  profile?: string;
}

export async function describeStack({ stack, region, profile }: StackAddress): Promise<Stack> {
  const { Stacks } = await new CloudFormationClient({ region, profile })
    .send(new DescribeStacksCommand({ StackName: stack }))
    .catch(asUserError(`Could not read the stack ${stack}`, 'Check --stack, --region and your AWS credentials.'));
  return { ...(Stacks?.[0] as Stack), StackName: stack };
}

export const outputOf = ({ Outputs }: Stack, name: string): string | undefined =>
  Outputs?.find(({ OutputKey }) => OutputKey === name)?.OutputValue;

export function initFunctionOf(stack: Stack): string {
  const name = outputOf(stack, OUTPUTS.initFunction);
  if (name) return name;
  throw new UserError(
    `The stack ${stack.StackName} has no ${OUTPUTS.initFunction} output. Run "npx cdk deploy" first.`,
  );
}
