export const METRIC_NAMESPACE = 'Orderonce';

/** Each has one dimension, the stack. Accounts and keys are in the log, where they cost nothing extra. */
export const METRIC_DIMENSION = 'service';

export const METRIC_UNITS = {
  Replays: 'Count',
  PayloadConflicts: 'Count',
  UnknownOutcomes: 'Count',
  OldestPendingAge: 'Seconds',
  DuplicateSendsStopped: 'Count',
  StorageErrors: 'Count',
  ReconciliationBreaks: 'Count',
  ExitsFailed: 'Count',
  MissingOrders: 'Count',
  SweepMisses: 'Count',
  FillsNotRead: 'Count',
  WatcherStopped: 'Count',
  WebhookFailures: 'Count',
} as const;

export type MetricName = keyof typeof METRIC_UNITS;

/** `value` is 1 unless it is given. An order that simply fills emits none. */
export type Measure = (name: MetricName, value?: number) => void;
