import { createHmac } from 'node:crypto';
import type { IncomingMessage, RequestListener } from 'node:http';
import { json } from 'node:stream/consumers';
import type { StateMachines } from './state-machines.ts';

export interface AwsEndpointOptions {
  /** Known only to this run's functions, so that no other program can read a secret. Each appends its name. */
  accessKeyId: string;
  seed: string;
  stateMachines: StateMachines;
  /** Invokes a function, and does not wait for it. */
  start(functionName: string, event: unknown): void;
  /** Records each distinct call as the function, the IAM action and the resource. */
  calls: Set<string>;
}

/** Stored format. */
export const localSecret = (seed: string, id: string): string => createHmac('sha256', seed).update(id).digest('hex');

/** Answers the three AWS calls, besides DynamoDB's, that the functions make. They use the real SDK, as on AWS. */
export function awsEndpoint({ accessKeyId, seed, stateMachines, start, calls }: AwsEndpointOptions): RequestListener {
  async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    const caller = new RegExp(`Credential=${accessKeyId}(\\w*)/`).exec(request.headers.authorization ?? '')?.[1];
    if (caller === undefined) return [403, { __type: 'AccessDeniedException' }];
    const functionName = /^\/2015-03-31\/functions\/(\w+)\/invocations/.exec(request.url ?? '')?.[1];
    if (functionName) {
      calls.add(`${caller} lambda:InvokeFunction ${functionName}`);
      start(functionName, await json(request));
      return [202, {}];
    }
    const {
      SecretId = '',
      stateMachineArn = '',
      name = '',
      input = '',
    } = (await json(request)) as Record<string, string>;
    switch (request.headers['x-amz-target']) {
      case 'secretsmanager.GetSecretValue':
        calls.add(`${caller} secretsmanager:GetSecretValue ${SecretId}`);
        return [200, { SecretString: localSecret(seed, SecretId) }];
      case 'AWSStepFunctions.StartExecution':
        calls.add(`${caller} states:StartExecution ${stateMachineArn}`);
        return stateMachines.start(stateMachineArn, name, input) === 'exists'
          ? [400, { __type: 'ExecutionAlreadyExists' }]
          : [200, { executionArn: `${stateMachineArn}:${name}`, startDate: Date.now() / 1000 }];
      default:
        return [400, { __type: 'UnknownOperationException' }];
    }
  }

  return async (request, response) => {
    const [status, body] = await answer(request).catch((error) => [500, { message: String(error) }] as const);
    response.writeHead(status, { 'content-type': 'application/x-amz-json-1.1' }).end(JSON.stringify(body));
  };
}
