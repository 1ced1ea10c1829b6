import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { awsEndpoint } from './aws-endpoint.ts';
import { gateway, routesOf } from './gateway.ts';
import { LOCAL_REGION } from './local-aws-config.ts';
import { type FunctionProperties, type Invoke, LocalFunction } from './local-function.ts';
import { close, listen, loopbackUrl } from './loopback.ts';
import { startSchedules } from './schedules.ts';
import { StateMachines } from './state-machines.ts';
import { type MappingProperties, pollStream } from './stream-poller.ts';
import { createTables } from './tables.ts';
import type { Template } from './template.ts';

export interface ServicesOptions {
  template: Template;
  /** Already listening; it answers requests from here on. */
  server: Server;
  dynamodbUrl: string;
  seed: string;
  logFile: string;
  /** A folder. */
  checkpoints: string;
  /** Registers something to undo. The last is undone first. */
  defer(undo: () => unknown): void;
}

export interface Services {
  invoke: Invoke;
  stateMachines: StateMachines;
  /** What the functions' SDK clients are configured with. */
  awsEnvironment: Record<string, string>;
  /** What they have asked of AWS, DynamoDB apart. IAM is not enforced here, so it is checked against this. */
  awsCalls: ReadonlySet<string>;
}

/** Brings each resource of the template to life. */
export async function startServices({
  template,
  server,
  dynamodbUrl,
  seed,
  logFile,
  checkpoints,
  defer,
}: ServicesOptions): Promise<Services> {
  const streams = await createTables(template, dynamodbUrl);
  const log = createWriteStream(logFile, { flags: 'a' });
  defer(() => new Promise((resolve) => log.end(resolve)));

  const aws = createServer();
  const accessKeyId = randomBytes(16).toString('hex');
  const awsEnvironment = environment(loopbackUrl(await listen(aws)), dynamodbUrl, accessKeyId);
  defer(() => close(aws));

  const resources = template.resources<FunctionProperties>('AWS::Lambda::Function');
  const functions = new Map(
    resources.map((resource) => [
      resource.id,
      new LocalFunction(resource, { ...awsEnvironment, AWS_ACCESS_KEY_ID: accessKeyId + resource.id }, log),
    ]),
  );
  defer(() => Promise.all([...functions.values()].map((local) => local.stop())));
  const invoke: Invoke = (name, event) =>
    functions.get(name)?.invoke(event) ?? Promise.reject(new Error(`No function ${name}`));

  const stateMachines = new StateMachines(template, invoke);
  defer(() => stateMachines.stop());
  const awsCalls = new Set<string>();
  aws.on('request', awsEndpoint({ accessKeyId, seed, stateMachines, calls: awsCalls }));

  const polling = new AbortController();
  defer(() => polling.abort());
  for (const { properties: mapping } of template.resources<MappingProperties>('AWS::Lambda::EventSourceMapping')) {
    void pollStream({
      dynamodbUrl,
      streamArn: streams.get(mapping.EventSourceArn) ?? mapping.EventSourceArn,
      mapping,
      invoke,
      signal: polling.signal,
      checkpointFile: join(checkpoints, mapping.FunctionName),
    });
  }

  const routes = routesOf(template);
  const requestTimeoutMs = functions.get(routes.get('$default') ?? '')?.timeoutMs;
  defer(startSchedules(template, invoke, requestTimeoutMs ?? 0));
  server.removeAllListeners('request').on('request', gateway(routes, invoke));
  return { invoke, stateMachines, awsEnvironment, awsCalls };
}

/** The functions inherit nothing, so they can find no real credentials and no real endpoint. */
const environment = (awsUrl: string, dynamodbUrl: string, accessKeyId: string): Record<string, string> => ({
  AWS_REGION: LOCAL_REGION,
  AWS_ACCESS_KEY_ID: accessKeyId,
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_ENDPOINT_URL: awsUrl,
  AWS_ENDPOINT_URL_DYNAMODB: dynamodbUrl,
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
});
