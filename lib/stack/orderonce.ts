import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { ROUTES } from '../../lambdas/api/routes/index.ts';
import { SITE_FILES } from '../../lambdas/handlers/site-files.ts';
import { SECOND_MS } from '../../lambdas/platform/timing.ts';
import { background } from './background.ts';
import { addRoutes, DEFAULT_ROUTE, httpApi } from './gateway.ts';
import { handlerFunction } from './handler-function.ts';
import { Monitoring } from './monitoring/monitoring.ts';
import { OUTPUTS } from './outputs.ts';
import { PaperVenue } from './paper-venue.ts';
import { type OrderonceProps, resolveProps } from './props.ts';
import { allowOpenIndex, allowSecret, allowTable, keySecret, ordersTable, tableInUse } from './storage.ts';

/**
 * The whole service. Use one per stack. Once it is deployed, do not rename or move it: the table's logical id
 * comes from its path.
 */
export class Orderonce extends Construct {
  readonly url: string;
  readonly api: HttpApi;
  /** The table that the stack made. After `orderonce recover`, it may be using a restored one instead. */
  readonly table: Table;
  readonly stateMachine: StateMachine;
  readonly alarmTopic: ITopic;
  /** Creates organisations and admin keys. `orderonce init` invokes it. */
  readonly initFunction: IFunction;

  constructor(scope: Construct, id: string, props: OrderonceProps = {}) {
    super(scope, id);
    const { settings, venues, paperVenue, functionTimeoutMs, requestsPerSecond } = resolveProps(props);
    const { stackName } = Stack.of(this);

    this.table = ordersTable(this);
    const { table, recoveryId } = tableInUse(this, this.table);
    const rootSecret = keySecret(this, 'RootSecret', 'Encrypts venue secrets and keys the hashes of API keys');
    this.api = httpApi(this, requestsPerSecond);
    this.url = this.api.apiEndpoint;
    const paper = paperVenue ? new PaperVenue(this, 'Paper', this.api) : undefined;

    const environment = {
      SETTINGS: JSON.stringify(settings),
      STACK_NAME: stackName,
      TABLE_NAME: table.tableName,
      RECOVERY_ID: recoveryId,
      ROOT_SECRET_ARN: rootSecret.secretArn,
      ...(paper && {
        PAPER_URL: paper.url,
        PAPER_TABLE_NAME: paper.table.tableName,
        PAPER_SECRET_ARN: paper.secret.secretArn,
      }),
    };
    // Lambda's CPU follows its memory, and these functions want the CPU.
    const common = { timeoutMs: functionTimeoutMs, memoryMb: 512, environment, venues };

    const api = handlerFunction(this, 'Api', { ...common, handler: 'api', description: 'Answers HTTP requests' });
    allowTable(api, table, 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem');
    allowOpenIndex(api, table);
    if (paper) allowSecret(api, paper.secret);
    paper?.allowRevocations(api);
    // The integration takes its logical id from the first route, so that route is fixed.
    addRoutes(this.api, api, new Set(['GET /v1/orders/{id}', ...ROUTES.map(({ key }) => key), DEFAULT_ROUTE]));

    const description = 'Serves the console and the OpenAPI document';
    const site = handlerFunction(this, 'Site', {
      handler: 'site',
      description,
      timeoutMs: 5 * SECOND_MS,
      memoryMb: 128,
      environment: {},
    });
    addRoutes(this.api, site, SITE_FILES.keys());

    this.initFunction = handlerFunction(this, 'Init', {
      ...common,
      handler: 'init',
      description: 'Makes an admin key',
    });
    allowTable(this.initFunction, table, 'BatchGetItem', 'PutItem');

    const { stateMachine, worker, sweep, dispatcher, notifier, watcher, streamFailures } = background(
      this,
      table,
      common,
    );
    this.stateMachine = stateMachine;
    for (const reader of [api, worker, sweep, notifier, watcher, this.initFunction]) allowSecret(reader, rootSecret);

    this.alarmTopic = new Monitoring(this, 'Monitoring', {
      stackName,
      topic: props.alarmTopic,
      api,
      streamReaders: { dispatcher, notifier },
      streamFailures,
      logGroups: [api, worker, sweep, dispatcher, notifier, watcher].map(({ logGroup }) => logGroup),
    }).topic;

    const outputs = {
      url: this.url,
      initFunction: this.initFunction.functionName,
      alarmTopic: this.alarmTopic.topicArn,
    };
    for (const [name, logicalId] of Object.entries(OUTPUTS))
      new CfnOutput(this, logicalId, { value: outputs[name as keyof typeof OUTPUTS] }).overrideLogicalId(logicalId);
  }
}
