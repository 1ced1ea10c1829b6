import { Duration, Validations } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { FilterCriteria, FilterRule, type IFunction, StartingPosition } from 'aws-cdk-lib/aws-lambda';
import { DynamoEventSource, SqsDlq } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { GENERATION_MS } from '../../lambdas/core/timing.ts';
import { DISPATCH } from '../../lambdas/store/layout.ts';

/** Feeds the dispatcher. A record that it gives up on loses nothing, as the sweep starts the workflow instead. */
export function mapStream(scope: Construct, table: ITable, dispatcher: IFunction): void {
  const failures = new Queue(scope, 'StreamFailures', {
    encryption: QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
    retentionPeriod: Duration.days(14),
  });
  Validations.of(failures).acknowledge({ id: 'AwsSolutions-SQS3', reason: 'This is itself the dead-letter queue.' });

  dispatcher.addEventSource(
    new DynamoEventSource(table, {
      startingPosition: StartingPosition.TRIM_HORIZON,
      batchSize: 25,
      // Left at their defaults, these two let one bad record block its shard for a day.
      retryAttempts: 3,
      maxRecordAge: Duration.millis(GENERATION_MS),
      reportBatchItemFailures: true,
      onFailure: new SqsDlq(failures),
      filters: [
        FilterCriteria.filter({ dynamodb: { NewImage: { [DISPATCH.attribute]: { S: FilterRule.exists() } } } }),
      ],
    }),
  );
  if (dispatcher.role) {
    Validations.of(dispatcher.role).acknowledge({
      id: 'AwsSolutions-IAM5[Resource::*]',
      reason: 'dynamodb:ListStreams takes no resource ARN.',
    });
  }
}
