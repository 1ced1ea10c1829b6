import { levelViolations } from './amendments.ts';
import { batchViolations } from './batches.ts';
import { bookViolations } from './books.ts';
import { breakerViolations, rateViolations } from './connection.ts';
import { dailyLossViolations, orderRateViolations, positionViolations } from './cumulative.ts';
import type { Evidence } from './evidence.ts';
import { exitViolations } from './exits.ts';
import { feedViolations, webhookViolations } from './feed.ts';
import { isUnprovable, staleViolations, unsettled } from './final-state.ts';
import { keyViolations } from './keys.ts';
import { liquidationViolations } from './liquidations.ts';
import { consistencyViolations, outcomeViolations } from './outcomes.ts';
import { ownershipViolations } from './ownership.ts';
import { reasonViolations } from './reasons.ts';
import { isKind, type Operation, Records } from './records.ts';
import { refusalViolations, restrictionViolations } from './restrictions.ts';
import { attemptViolations, lateViolations, repeatViolations } from './sends.ts';
import { closeViolations, orderViolations } from './terms.ts';
import { type Violation, type Violations, violation } from './violation.ts';

export interface Audit {
  violations: Violation[];
  /** The unknowns that only a person can end, with what the broker received for each. */
  unprovable: Operation[];
}

type Check<T> = (records: Records, subject: T) => Violations;

function* termViolations(records: Records, operation: Operation): Violations {
  if (isKind(operation, 'amend')) yield* levelViolations(records, operation);
  else if (isKind(operation, 'close')) yield* closeViolations(records, operation);
  else if (!isKind(operation, 'cancel')) yield* orderViolations(records, operation);
}

const OF_AN_OPERATION: Check<Operation>[] = [
  repeatViolations,
  termViolations,
  lateViolations,
  restrictionViolations,
  ownershipViolations,
  positionViolations,
  outcomeViolations,
  consistencyViolations,
  reasonViolations,
  attemptViolations,
  exitViolations,
  unsettled,
  staleViolations,
];
const OF_A_BATCH = [batchViolations, liquidationViolations, consistencyViolations, unsettled];
const OF_AN_INTENT = [keyViolations, refusalViolations];
const OF_THE_ACCOUNT = [
  feedViolations,
  webhookViolations,
  bookViolations,
  rateViolations,
  breakerViolations,
  orderRateViolations,
  dailyLossViolations,
];

/** Holds what the bots asked for, and all that the API said, against what the broker did. */
export function audit(evidence: Evidence): Audit {
  const records = new Records(evidence);
  /** Each fault of a subject is told once, however many answers repeated it. */
  function run<T>(checks: Check<T>[], subject: T, name: string): Violation[] {
    const found = new Map(checks.flatMap((check) => [...check(records, subject)]).map((one) => [one.check, one]));
    return [...found.values()].map((one) => ({ ...one, detail: `${evidence.platform}, ${name}: ${one.detail}` }));
  }
  const violations = [
    ...records.unwanted.map((view) => violation('wrong trade', 'an operation that nobody asked for', view)),
    ...records.unclaimed.map((arrival) => violation('lost', `${arrival.kind} arrived for no operation`, arrival)),
    ...records.operations.flatMap((one) => run(OF_AN_OPERATION, one, `${one.intent.key} ${one.view.operationId}`)),
    ...records.batches.flatMap((one) => run(OF_A_BATCH, one, `${one.intent.key} ${one.view.operationId}`)),
    ...evidence.intents.flatMap((intent) => run(OF_AN_INTENT, intent, intent.key)),
    ...run(OF_THE_ACCOUNT, undefined, 'the account'),
  ];
  return { violations, unprovable: records.operations.filter((operation) => isUnprovable(records, operation)) };
}
