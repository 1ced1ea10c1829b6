import { TransactionCanceledException, TransactionConflictException } from '@aws-sdk/client-dynamodb';
import { KILLED } from './invocation.ts';
import { NO_ANSWER } from './links.ts';

/** What the product says when DynamoDB's injected faults have outlasted its retries. */
const GAVE_UP = 'DynamoDB kept leaving keys unprocessed';

/** Whether an injected fault explains this error. Any other is a bug, even if a retry would hide it. */
export function isInjected(error: unknown): boolean {
  if (error === KILLED || error === NO_ANSWER) return true;
  if (error instanceof TransactionCanceledException || error instanceof TransactionConflictException) return true;
  return error instanceof Error && (error.message === GAVE_UP || isInjected(error.cause));
}
