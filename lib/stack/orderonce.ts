import { Duration } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { SECOND_MS, SWEEP_EVERY_MS } from '../../lambdas/core/timing.ts';
import { ROUTES } from '../../lambdas/http/routes/index.ts';
import { OPEN_INDEX } from '../../lambdas/store/layout.ts';
import { addRoutes, DEFAULT_ROUTE, httpApi } from './gateway.ts';
import { handlerFunction } from './handler-function.ts';
import { PaperVenue } from './paper-venue.ts';
import { type OrderonceProps, resolveProps } from './props.ts';
import { tableInUse } from './restored-table.ts';
import { routingWorkflow } from './routing-workflow.ts';
import { allowSecret, allowTable, keySecret, ordersTable } from './storage.ts';
import { mapStream } from './stream-mapping.ts';

/** The whole service. Do not change its id or move it once deployed: the table's logical id follows from its path. */
export class Orderonce extends Construct {
  readonly url: string;
  readonly api: HttpApi;
  /** The table that the stack made. After `orderonce recover`, it may be using a restored one instead. */
  readonly table: Table;
  readonly stateMachine: StateMachine;
  /** Makes organisations and admin keys for whoever may invoke it. `orderonce init` does. */
  readonly initFunction: IFunction;

  constructor(scope: Construct, id: string, props: OrderonceProps = {}) {
    super(scope, id);
    const { settings, venues, paperVenue, functionTimeoutMs, requestsPerSecond } = resolveProps(props);

    this.table = ordersTable(this);
    const { table, recoveryId } = tableInUse(this, this.table);
    const { tableArn } = table;
    const openIndexArn = `${tableArn}/index/${OPEN_INDEX.name}`;
    const rootSecret = keySecret(this, 'RootSecret', 'Encrypts venue secrets and keys the hashes of API keys');
    this.api = httpApi(this, requestsPerSecond);
    this.url = this.api.apiEndpoint;
    const paper = paperVenue ? new PaperVenue(this, 'Paper', this.api) : undefined;

    const environment = {
      SETTINGS: JSON.stringify(settings),
      TABLE_NAME: table.tableName,
      RECOVERY_ID: recoveryId,
      ROOT_SECRET_ARN: rootSecret.secretArn,
      ...(paper && { PAPER_URL: paper.url, PAPER_SECRET_ARN: paper.secret.secretArn }),
    };
    // Lambda's CPU follows its memory, and these functions want the CPU.
    const common = { timeoutMs: functionTimeoutMs, memoryMb: 512, environment, venues };

    const api = handlerFunction(this, 'Api', { ...common, handler: 'api', description: 'Answers HTTP requests' });
    allowTable(api, tableArn, 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem');
    allowTable(api, openIndexArn, 'Query');
    if (paper) allowSecret(api, paper.secret);
    addRoutes(this.api, api, [...ROUTES.map(({ key }) => key), DEFAULT_ROUTE]);

    const worker = handlerFunction(this, 'Worker', {
      ...common,
      handler: 'worker',
      description: 'Routes and reconciles',
    });
    allowTable(worker, tableArn, 'BatchGetItem', 'PutItem', 'UpdateItem');
    this.stateMachine = routingWorkflow(this, worker, functionTimeoutMs);
    const workflow = { STATE_MACHINE_ARN: this.stateMachine.stateMachineArn };

    const dispatcher = handlerFunction(this, 'Dispatch', {
      handler: 'dispatch',
      description: 'Starts a workflow for each operation that needs one',
      timeoutMs: 15 * SECOND_MS,
      memoryMb: 256,
      environment: workflow,
    });
    this.stateMachine.grantStartExecution(dispatcher);
    mapStream(this, table, dispatcher);

    const sweep = handlerFunction(this, 'Sweep', {
      ...common,
      handler: 'sweep',
      description: 'Finds abandoned operations and refreshes working orders',
      // Ends before the next one starts.
      timeoutMs: SWEEP_EVERY_MS - 5 * SECOND_MS,
      environment: { ...environment, ...workflow },
    });
    allowTable(sweep, tableArn, 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem');
    allowTable(sweep, openIndexArn, 'Query');
    this.stateMachine.grantStartExecution(sweep);
    // The next sweep is the retry.
    sweep.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.millis(SWEEP_EVERY_MS) });
    new Rule(this, 'SweepSchedule', {
      schedule: Schedule.rate(Duration.millis(SWEEP_EVERY_MS)),
      targets: [new LambdaFunction(sweep)],
    });

    this.initFunction = handlerFunction(this, 'Init', {
      ...common,
      handler: 'init',
      description: 'Makes an admin key',
    });
    allowTable(this.initFunction, tableArn, 'BatchGetItem', 'PutItem');

    for (const reader of [api, worker, sweep, this.initFunction]) allowSecret(reader, rootSecret);
  }
}
