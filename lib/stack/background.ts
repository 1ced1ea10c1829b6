import { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as FunctionTarget } from 'aws-cdk-lib/aws-events-targets';
import type { Construct } from 'constructs';
import { MINUTE_MS, SECOND_MS, SWEEP_EVERY_MS } from '../../lambdas/platform/timing.ts';
import { type HandlerFunctionProps, handlerFunction } from './handler-function.ts';
import { routingWorkflow } from './routing-workflow.ts';
import { allowOpenIndex, allowTable } from './storage.ts';
import { mapStream } from './stream-mapping.ts';

/** Everything that runs in the background: the workflow, the stream's readers and the sweep. */
export function background(
  scope: Construct,
  table: ITable,
  common: Omit<HandlerFunctionProps, 'handler' | 'description'>,
) {
  const worker = handlerFunction(scope, 'Worker', {
    ...common,
    handler: 'worker',
    description: 'Routes, reconciles and redelivers',
  });
  allowTable(worker, table, 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem');
  // A liquidation looks through its account's open orders.
  allowOpenIndex(worker, table);
  const stateMachine = routingWorkflow(scope, worker, common.timeoutMs);
  const workflow = { STATE_MACHINE_ARN: stateMachine.stateMachineArn };

  const dispatcher = handlerFunction(scope, 'Dispatch', {
    handler: 'dispatch',
    description: 'Starts a workflow for each operation that needs one',
    timeoutMs: 15 * SECOND_MS,
    memoryMb: 256,
    environment: workflow,
  });
  stateMachine.grantStartExecution(dispatcher);

  const notifier = handlerFunction(scope, 'Notify', {
    ...common,
    handler: 'notify',
    description: 'Calls webhooks',
    timeoutMs: MINUTE_MS,
  });
  allowTable(notifier, table, 'BatchGetItem', 'PutItem', 'UpdateItem');
  const streamFailures = mapStream(scope, table, { dispatcher, notifier });

  const sweep = handlerFunction(scope, 'Sweep', {
    ...common,
    handler: 'sweep',
    description: 'Finds abandoned operations and refreshes working orders',
    // Ends before the next one starts.
    timeoutMs: SWEEP_EVERY_MS - 5 * SECOND_MS,
    environment: { ...common.environment, ...workflow },
  });
  allowTable(sweep, table, 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem');
  allowOpenIndex(sweep, table);
  stateMachine.grantStartExecution(sweep);
  // The next sweep is the retry.
  sweep.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.millis(SWEEP_EVERY_MS) });
  new Rule(scope, 'SweepSchedule', {
    schedule: Schedule.rate(Duration.millis(SWEEP_EVERY_MS)),
    targets: [new FunctionTarget(sweep)],
  });

  return { stateMachine, worker, dispatcher, notifier, sweep, streamFailures };
}
