import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { METRIC_UNITS } from '../../lambdas/platform/metrics.ts';
import { BUY, newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { bustDeals, goUnknown } from './scenes.ts';

/** `[alarm, metric, how to provoke it]` */
const PROVOCATIONS = [
  ['ReplayRate', 'Replays', async (desk, key) => [await desk.place(BUY, { key }), await desk.place(BUY, { key })]],
  [
    'PayloadConflicts',
    'PayloadConflicts',
    async (desk, key) => [await desk.place(BUY, { key }), await desk.place({ ...BUY, side: 'sell' }, { key })],
  ],
  ['UnknownOutcomes', 'UnknownOutcomes', (desk) => goUnknown(desk)],
  [
    'OldestPendingAge',
    'OldestPendingAge',
    async (desk, _key, world) => [await goUnknown(desk), await world.invoke('Sweep')],
  ],
  [
    'SweepStopped',
    'OldestPendingAge',
    async (desk, _key, world) => [await goUnknown(desk), await world.invoke('Sweep')],
  ],
  [
    'DuplicateSendsStopped',
    'DuplicateSendsStopped',
    async (desk, key) => {
      await desk.fault({ kind: 'hang', ms: 2_000 });
      await Promise.all([desk.place(BUY, { key }), desk.arrived().then(() => desk.place(BUY, { key }))]);
    },
  ],
  [
    'StorageErrors',
    'StorageErrors',
    (desk, _key, world) => {
      world.dynamo.spoil({
        operation: 'TransactWriteItems',
        having: [`A#${desk.id}`],
        fault: 'unavailable',
        times: Infinity,
      });
      return desk.place(BUY);
    },
  ],
  [
    'ReconciliationBreaks',
    'ReconciliationBreaks',
    async (desk, _key, world) => {
      const { order } = (await desk.place(BUY)).body;
      bustDeals(desk, '1');
      await world.dueForRead(order);
      await desk.read(order);
    },
  ],
];

export function metrics(world) {
  const alarms = () => world.stack.template.resources('AWS::CloudWatch::Alarm').map(({ properties }) => properties);

  /** Those of ours that an alarm watches, alone or in an expression. */
  const watchedBy = (alarm) =>
    (alarm.Metrics?.map(({ MetricStat }) => MetricStat?.Metric) ?? [alarm]).filter(
      (metric) => metric?.Namespace === 'Orderonce',
    );

  /** What CloudWatch would make of the log from `offset` on. */
  const emitted = (offset) =>
    (
      world
        .log()
        .slice(offset)
        .match(/^\{"_aws".*\}$/gm) ?? []
    )
      .map((line) => JSON.parse(line))
      .flatMap((line) =>
        line._aws.CloudWatchMetrics.flatMap(({ Namespace, Dimensions: [names], Metrics }) =>
          Metrics.filter(({ Name }) => line[Name] > 0).map(({ Name }) => ({
            Namespace,
            MetricName: Name,
            Dimensions: names.map((name) => ({ Name: name, Value: line[name] })),
          })),
        ),
      );

  test.for(PROVOCATIONS)('the alarm %s watches %s just as it is emitted', async ([alarmName, metricName, provoke]) => {
    const desk = await world.wiredDesk();
    const offset = world.log().length;
    await provoke(desk, newKey(), world);
    const seen = await eventually(() => emitted(offset).find(({ MetricName }) => MetricName === metricName), 10_000);
    expect(watchedBy(alarms().find(({ AlarmName }) => AlarmName === `Orderonce-${alarmName}`))).toMatchObject([seen]);
    await desk.clearFaults();
  });

  test('each metric has an alarm, and each alarm has a topic, a word on missing data and a place in the runbook', () => {
    const runbook = readFileSync('docs/runbook.md', 'utf8');
    expect(
      new Set(
        alarms()
          .flatMap(watchedBy)
          .map(({ MetricName }) => MetricName),
      ),
    ).toEqual(new Set(Object.keys(METRIC_UNITS)));
    for (const { AlarmName, AlarmActions, TreatMissingData } of alarms()) {
      expect(AlarmActions).toEqual([world.stack.template.outputs().OrderonceAlarmTopic]);
      expect(TreatMissingData).toBe(AlarmName.endsWith('SweepStopped') ? 'breaching' : 'notBreaching');
      expect(runbook).toContain(`\n### ${AlarmName.replace('Orderonce-', '')}\n`);
    }
  });
}
