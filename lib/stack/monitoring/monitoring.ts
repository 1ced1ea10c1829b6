import { Stack } from 'aws-cdk-lib';
import {
  Alarm,
  AlarmStatusWidget,
  AlarmWidget,
  ComparisonOperator,
  Dashboard,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { saveLogQueries } from './log-queries.ts';
import { type Watched, watchesOf } from './watches.ts';

export interface MonitoringProps extends Watched {
  topic?: ITopic;
  logGroups: ILogGroup[];
}

/** The alarms, a dashboard that shows each of them, and saved log queries. */
export class Monitoring extends Construct {
  readonly topic: ITopic;

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    this.topic = props.topic ?? ownTopic(this);
    const action = new SnsAction(this.topic);

    const alarms = watchesOf(props).map(({ name, meaning, metric, threshold, periods, heartbeat }) => {
      const alarm = new Alarm(this, name, {
        alarmName: `${props.stackName}-${name}`,
        alarmDescription: `${meaning} See "${name}" in Orderonce's runbook.`,
        metric,
        threshold,
        evaluationPeriods: periods,
        comparisonOperator: heartbeat
          ? ComparisonOperator.LESS_THAN_THRESHOLD
          : ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
        treatMissingData: heartbeat ? TreatMissingData.BREACHING : TreatMissingData.NOT_BREACHING,
      });
      alarm.addAlarmAction(action);
      return { alarm, title: name };
    });

    new Dashboard(this, 'Dashboard', {
      widgets: [
        [new AlarmStatusWidget({ alarms: alarms.map(({ alarm }) => alarm), width: 24 })],
        alarms.map((graph) => new AlarmWidget({ ...graph, width: 8 })),
      ],
    });
    saveLogQueries(this, props.stackName, props.logGroups);
  }
}

function ownTopic(scope: Construct): Topic {
  const topic = new Topic(scope, 'Topic', { displayName: 'Orderonce alarms', enforceSSL: true });
  // A policy of its own takes the place of the default one, under which CloudWatch could publish.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}
