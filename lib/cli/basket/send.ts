import {
  type Answered,
  type Batch,
  type BatchRequest,
  type DryRun,
  type Placement,
  RefusedError,
} from '../../client/index.ts';
import { BasketRefused, exitCodeOf } from '../exit.ts';
import type { PlacingOptions } from '../options.ts';
import { awaitOutcome, describeTerms, operationRow } from '../outcome.ts';
import type { Session } from '../session.ts';
import { confirm, note, table } from '../terminal.ts';
import { type Basket, identify, inFileOrder, type Line, legsByRow, orderOf, ordersOf } from './identity.ts';
import { errorAt, type Row } from './read-basket.ts';

type Sent = Answered<Batch<Placement>>;

export type SubmitOptions = PlacingOptions &
  Pick<BatchRequest, 'onRefusal' | 'stopOnRejection'> & { dryRun?: boolean; yes?: boolean };

export async function submitBasket(session: Session, id: string, rows: Row[], options: SubmitOptions): Promise<void> {
  const basket = await identify(id, rows);
  // Look for an earlier run first, because the API's check would refuse a rerun as a duplicate.
  const sent = (await findSent(session, basket)) ?? (await send(session, basket, options));
  if (sent) await showOutcomes(session, basket, sent, options.dryRun ? 0 : options.wait * 1000);
}

async function findSent({ client }: Session, { key }: Basket): Promise<Sent | undefined> {
  const [found] = await client.findByKey({ key });
  return found?.kind === 'orders' ? { ...(found as Batch<Placement>), replayed: true } : undefined;
}

/** Checks, confirms and sends the basket. Returns undefined for a dry run that passes. */
async function send(session: Session, basket: Basket, options: SubmitOptions): Promise<Sent | undefined> {
  const { client, terminal, show } = session;
  const { yes, dryRun, sendBy, ifLost, allowDuplicate, onRefusal, stopOnRejection } = options;
  const request = { orders: ordersOf(basket), sendBy, ifLost, allowDuplicate, onRefusal, stopOnRejection };
  try {
    const { legs } = await client.checkBatch(request);
    const count = legs.filter(({ skipped }) => !skipped).length;
    const orders = count === 1 ? '1 order' : `${count} orders`;
    if (dryRun) return void show(planOf(basket, legs), [...preview(basket, legs), '', `${orders} would be sent.`]);
    note(terminal, ...preview(basket, legs), '');
    if (!yes && !(await confirm(terminal, `Send ${orders} as "${basket.id}"?`)))
      throw new BasketRefused('Nothing was sent.');
    return await client.placeBatch(request, { key: basket.key });
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    // A crashed run's request may have been accepted in the meantime, and a refusal must not hide that.
    const accepted = await findSent(session, basket);
    if (accepted) return accepted;
    throw withRowNumbers(basket, error);
  }
}

/** The API names an order by its index in the batch. The user needs its row in the file. */
function withRowNumbers(basket: Basket, error: RefusedError): Error {
  const { errors, field, code } = error.problem;
  const named = errors ?? [{ field: String(field), message: error.message.replace(`${field}: `, '') }];
  const details = inFileOrder(basket).flatMap((line) =>
    named.flatMap(({ field, message }) => {
      const [list, index, name] = field.split('.');
      return list === 'orders' && basket.lines[Number(index)] === line ? [errorAt(line, name, message)] : [];
    }),
  );
  if (details.length === 0) return error;
  const isRepeat = code === 'duplicate_client_order_id';
  return new BasketRefused(`Nothing was sent now.${isRepeat ? ' This --id has been used before.' : ''}`, details);
}

const skipOf = (basket: Basket, legs: DryRun['legs'], line: Line): DryRun['legs'][number]['skipped'] =>
  legs[basket.lines.indexOf(line)]?.skipped;

const planOf = (basket: Basket, legs: DryRun['legs']): object => ({
  dryRun: true,
  idempotencyKey: basket.key,
  orders: inFileOrder(basket).map((line) => ({
    row: line.number,
    ...orderOf(line),
    skipped: skipOf(basket, legs, line),
  })),
});

function preview(basket: Basket, legs: DryRun['legs']): string[] {
  const isStaged = basket.lines.some(({ stage }) => stage > 0);
  return table(
    inFileOrder(basket).map((line) => ({
      row: line.number,
      stage: isStaged ? line.stage : undefined,
      order: describeTerms(line.terms),
      account: line.accountId,
      comment: line.comment,
      skipped: skipOf(basket, legs, line)?.message,
    })),
  );
}

/** Waits for the basket's outcomes, prints them, and sets the exit code. */
async function showOutcomes(session: Session, basket: Basket, sent: Sent, waitMs: number): Promise<void> {
  // An edited file is refused now, and not after the wait.
  legsByRow(basket, sent);
  if (sent.replayed)
    note(
      session.terminal,
      `"${basket.id}" was accepted at ${sent.createdAt}, and was not sent again. To trade again, give a new --id.`,
    );
  const batch = await awaitOutcome(session, sent, waitMs);
  const legs = legsByRow(basket, batch);
  session.show({ ...batch, legs }, table(legs.map((leg) => ({ row: leg.row, ...operationRow(leg) }))));
  session.terminal.exitCode = exitCodeOf(batch);
}
