import { Duration } from 'aws-cdk-lib';
import { type IMetric, MathExpression, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { METRIC_DIMENSION, METRIC_NAMESPACE, type MetricName } from '../../../lambdas/platform/metrics.ts';

export interface Watched {
  stackName: string;
  api: IFunction;
  streamReaders: Record<string, IFunction>;
  streamFailures: IQueue;
}

/** One graph and one alarm. */
export interface Watch {
  /** Its heading in the runbook. */
  name: string;
  meaning: string;
  metric: IMetric;
  /** It alarms at this value or above, unless it is `heartbeat`. */
  threshold: number;
  /** How many five-minute periods in a row it takes. */
  periods: number;
  /** It alarms below the threshold, and on silence. For any other, silence is health. */
  heartbeat?: boolean;
}

const period = Duration.minutes(5);

export function watchesOf({ stackName, api, streamReaders, streamFailures }: Watched): Watch[] {
  const ours = (metricName: MetricName, statistic = 'Sum'): Metric =>
    new Metric({
      namespace: METRIC_NAMESPACE,
      metricName,
      dimensionsMap: { [METRIC_DIMENSION]: stackName },
      statistic,
      period,
    });
  const counted = (name: MetricName, threshold: number, meaning: string, periods = 1): Watch => ({
    name,
    meaning,
    metric: ours(name),
    threshold,
    periods,
  });
  const ages = Object.entries(streamReaders).map(([name, reader]) => [
    name,
    reader.metric('IteratorAge', { statistic: 'Maximum', period }),
  ]);

  return [
    {
      name: 'ReplayRate',
      meaning: 'A quarter of all requests are retries of ones that had got through.',
      metric: new MathExpression({
        label: 'Replays, % of requests',
        expression: 'IF(requests >= 20, 100 * FILL(replays, 0) / requests, 0)',
        usingMetrics: { replays: ours('Replays'), requests: api.metricInvocations({ period }) },
        period,
      }),
      threshold: 25,
      periods: 3,
    },
    counted('PayloadConflicts', 1, 'A key was reused for another request, which was refused.'),
    counted('UnknownOutcomes', 5, 'Requests to a venue are going unanswered.'),
    {
      name: 'OldestPendingAge',
      meaning: 'An operation has been pending or unknown for ten minutes.',
      metric: ours('OldestPendingAge', 'Maximum'),
      threshold: 600,
      periods: 1,
    },
    counted('DuplicateSendsStopped', 20, 'Many attempts to send a trade again are being stopped.'),
    counted('StorageErrors', 3, 'DynamoDB calls are failing after all retries.'),
    counted('ReconciliationBreaks', 1, 'A venue contradicted an outcome that had been given as final.'),
    counted('ExitsFailed', 1, 'A cancel or a close was given up, or a liquidation ended with positions open.'),
    {
      name: 'MissingOrders',
      meaning: 'An order is working by our record, and its venue has stopped showing it.',
      metric: ours('MissingOrders', 'Maximum'),
      threshold: 1,
      periods: 1,
    },
    {
      name: 'SweepStopped',
      meaning: 'No sweep has finished for five minutes, so crashed sends are not being found.',
      metric: ours('OldestPendingAge', 'SampleCount'),
      threshold: 1,
      periods: 1,
      heartbeat: true,
    },
    counted('SweepMisses', 1, 'The sweep keeps leaving work undone.', 3),
    {
      name: 'StreamStuck',
      meaning: "The table's stream is being read more than a minute late.",
      metric: new MathExpression({
        label: 'Stream delay, seconds',
        expression: `MAX([${Object.keys(streamReaders).join(', ')}]) / 1000`,
        usingMetrics: Object.fromEntries(ages),
        period,
      }),
      threshold: 60,
      periods: 1,
    },
    {
      name: 'StreamFailures',
      meaning: 'Stream records were given up on.',
      metric: streamFailures.metricApproximateNumberOfMessagesVisible({ period }),
      threshold: 1,
      periods: 1,
    },
    counted('WebhookFailures', 1, 'A webhook did not take an event in a day of tries.'),
  ];
}
