import {
  type Answered,
  isSettled,
  type Operation,
  OutcomeUnknownError,
  type Terms,
  type Trade,
} from '../client/index.ts';
import { exitCodeOf, rerunAdvice } from './exit.ts';
import type { Session } from './session.ts';
import { type Cell, note, table } from './terminal.ts';

/** Follows a trade to its outcome, and shows it. */

export const operationsOf = (trade: Trade): Operation[] => ('legs' in trade ? trade.legs : [trade]);

const LEVELS = { limitPrice: 'limit', stopPrice: 'stop', stopLoss: 'stop-loss', takeProfit: 'take-profit' } as const;

/** As a trader would say it: "buy 0.5 EURUSD limit 1.085 gtc". */
export function describeTerms(terms: Terms): string {
  const { side, quantity, notional, symbol, type, timeInForce, expiresAt, extendedHours } = terms;
  const levels = Object.entries(LEVELS).map(([field, name]) => {
    const price = terms[field as keyof typeof LEVELS];
    return price && `${name} ${price}`;
  });
  const size = quantity ?? `${notional} worth of`;
  const when = [timeInForce, expiresAt, extendedHours && 'extended-hours'];
  return [side, size, symbol, type === 'market' && 'at market', ...levels, ...when].filter(Boolean).join(' ');
}

export const OPERATION_COLUMNS: Record<string, (operation: Operation) => Cell> = {
  outcome: ({ outcome }) => outcome,
  order: ({ order }) => order && describeTerms(order),
  status: ({ order }) => order?.status,
  filled: ({ order, close }) => (order ?? close)?.filledQuantity,
  price: ({ order, close }) => (order ?? close)?.averagePrice,
  id: ({ order, operationId }) => order?.id ?? operationId,
  why: ({ reason, message }) => reason && `${reason}: ${message}`,
};

function progressOf(trade: Trade): string {
  if (!('legs' in trade)) return `${trade.operationId} is ${trade.outcome}.`;
  return `${trade.legs.filter(isSettled).length} of ${trade.legs.length} orders have settled.`;
}

/** Gives the trade as it was last seen, settled or not. */
export async function follow<T extends Trade>({ client, terminal }: Session, trade: T, waitMs: number): Promise<T> {
  let said = '';
  function onProgress(current: T): void {
    const progress = progressOf(current);
    if (progress !== said && !isSettled(current)) note(terminal, `${progress} Waiting.`);
    said = progress;
  }
  onProgress(trade);
  try {
    return await client.settled(trade, { deadlineMs: waitMs, onProgress });
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    note(terminal, error.message, `It settles by itself. ${rerunAdvice()}`);
    return error.trade as T;
  }
}

/** Returns the exit code. */
export async function conclude(session: Session, answer: Answered<Operation>, waitMs: number): Promise<number> {
  if (answer.replayed) note(session.terminal, `This was accepted at ${answer.createdAt}, and was not sent again.`);
  const operation = await follow(session, answer, waitMs);
  session.show(operation, table([operation], OPERATION_COLUMNS));
  return exitCodeOf(operation);
}
