import { MINUTE_MS } from '../../lambdas/platform/timing.ts';
import type { Template } from './template.ts';

interface RuleProperties {
  ScheduleExpression: string;
  Targets: { Arn: string }[];
}

/**
 * Stands in for EventBridge. Besides its rate, each rule fires at once and after `againAfterMs`, when any send that the
 * last run left in flight has expired. Returns a function that stops the rules.
 */
export function startSchedules(
  template: Template,
  start: (functionName: string, event: unknown) => void,
  againAfterMs: number,
): () => void {
  const timers = template.resources<RuleProperties>('AWS::Events::Rule').flatMap(({ properties }) => {
    const minutes = /^rate\((\d+) minutes?\)$/.exec(properties.ScheduleExpression)?.[1];
    if (!minutes) throw new Error(`The local runner does not know the schedule ${properties.ScheduleExpression}`);
    const fire = (): void => {
      const event = {
        source: 'aws.events',
        'detail-type': 'Scheduled Event',
        time: new Date().toISOString(),
        detail: {},
      };
      for (const { Arn } of properties.Targets) start(Arn, event);
    };
    return [setTimeout(fire, 0), setTimeout(fire, againAfterMs), setInterval(fire, Number(minutes) * MINUTE_MS)];
  });
  return () => timers.forEach(clearTimeout);
}
