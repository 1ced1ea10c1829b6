import { ExecutionAlreadyExists, SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import type { Workflows } from '../routing/workflows.ts';
import { awsConfig } from './aws-config.ts';

export function stepFunctions(stateMachineArn: string): Workflows {
  const client = new SFNClient({ ...awsConfig });
  return {
    async start(name, run) {
      try {
        await client.send(new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(run) }));
      } catch (error) {
        if (!(error instanceof ExecutionAlreadyExists)) throw error;
      }
    },
  };
}
