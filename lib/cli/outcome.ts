import {
  type Answered,
  isSettled,
  type Operation,
  OutcomeUnknownError,
  type Terms,
  type Trade,
} from '../client/index.ts';
import { exitCodeOf, rerunAdvice } from './exit.ts';
import { ORDER_FIELDS } from './order-fields.ts';
import type { Session } from './session.ts';
import { note, type TableRow, table } from './terminal.ts';

/** As a trader would say it: "buy 0.5 EURUSD limit 1.085 gtc". */
export function describeTerms(terms: Terms): string {
  const { side, quantity, notional, symbol, type } = terms;
  const details = Object.entries(ORDER_FIELDS).map(([field, { format, option }]) => {
    const [value, name] = [terms[field as keyof Terms], option?.[0].replace(/^--| .*/g, '')];
    if (!value || !name) return undefined;
    if (format === 'boolean') return name;
    return format === 'decimal' ? `${name} ${value}` : value;
  });
  const size = quantity ?? `${notional} worth of`;
  return [side, size, symbol, type === 'market' && 'at market', ...details].filter(Boolean).join(' ');
}

export const operationRow = ({ operationId, outcome, order, close, reason, message }: Operation): TableRow => ({
  outcome,
  order: order && describeTerms(order),
  status: order?.status,
  filled: (order ?? close)?.filledQuantity,
  price: (order ?? close)?.averagePrice,
  id: order?.id ?? operationId,
  why: reason && `${reason}: ${message}`,
});

function progressOf(result: Trade): string {
  if (!('legs' in result)) return `${result.operationId} is ${result.outcome}.`;
  return `${result.legs.filter(isSettled).length} of ${result.legs.length} orders have settled.`;
}

/** Waits for an operation or a batch to settle. Returns its last known state, settled or not. */
export async function awaitOutcome<T extends Trade>(
  { client, terminal }: Session,
  result: T,
  waitMs: number,
): Promise<T> {
  let lastProgress = '';
  function onProgress(current: T): void {
    const progress = progressOf(current);
    if (progress !== lastProgress && !isSettled(current)) note(terminal, `${progress} Waiting.`);
    lastProgress = progress;
  }
  onProgress(result);
  try {
    return await client.settled(result, { deadlineMs: waitMs, onProgress });
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    note(terminal, error.message, `Orderonce keeps working on it. ${rerunAdvice()}`);
    return error.trade as T;
  }
}

/** Waits for the outcome, prints it, and sets the exit code. */
export async function showOutcome(session: Session, answer: Answered<Operation>, waitMs: number): Promise<void> {
  if (answer.replayed)
    note(session.terminal, `This request was accepted at ${answer.createdAt}, and was not sent again.`);
  const operation = await awaitOutcome(session, answer, waitMs);
  session.show(operation, table([operationRow(operation)]));
  session.terminal.exitCode = exitCodeOf(operation);
}
