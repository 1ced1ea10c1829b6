import { ExecutionAlreadyExists, SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { awsConfig } from './config.ts';

export interface Workflows {
  /** Does nothing if an execution has ever had this name. */
  start(name: string, input: object): Promise<void>;
}

export function stepFunctions(stateMachineArn: string): Workflows {
  const client = new SFNClient({ ...awsConfig });
  return {
    async start(name, input) {
      try {
        await client.send(new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) }));
      } catch (error) {
        if (!(error instanceof ExecutionAlreadyExists)) throw error;
      }
    },
  };
}
