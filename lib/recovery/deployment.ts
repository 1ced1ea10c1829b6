import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Variable } from '../../lambdas/platform/settings.ts';
import type { StackParameters } from '../stack/outputs.ts';

/** A stack, on AWS or on this machine, as far as a recovery needs it. */
export interface Deployment {
  dynamodb: DynamoDBClient;
  /** DynamoDB Local has no backups to turn on. */
  hasBackups: boolean;
  /** That of its functions. */
  environment: Partial<Record<Variable, string>>;
  functionTimeoutMs: number;
  rootSecret: string;
  /** Returns once no function can start with the old values. */
  update(parameters: Required<StackParameters>): Promise<void>;
  close(): Promise<void>;
}
