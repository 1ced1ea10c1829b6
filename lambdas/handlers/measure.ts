import { Metrics } from '@aws-lambda-powertools/metrics';
import { METRIC_NAMESPACE, METRIC_UNITS, type Measure } from '../platform/metrics.ts';
import { variable } from './environment.ts';

const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: variable('STACK_NAME'), singleMetric: true });

/** Each is a log line of its own, written at once, so that none is lost if the function is killed. */
export const measure: Measure = (name, value = 1) => void metrics.addMetric(name, METRIC_UNITS[name], value);
