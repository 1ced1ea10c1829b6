import {
  type Batch,
  type BatchRequest,
  type OrderonceClient,
  type Placement,
  RefusedError,
} from '../../client/index.ts';
import { BasketRefused } from '../exit.ts';
import type { Session } from '../session.ts';
import { confirm, counted, note } from '../terminal.ts';
import { type Basket, inFileOrder } from './identity.ts';
import { faultAt } from './read-basket.ts';
import { planOf, preview, type Sent } from './show.ts';

/** Asked before the dry run, which would take a rerun's own orders for duplicates. */
export async function sentBefore(client: OrderonceClient, { key }: Basket): Promise<Sent | undefined> {
  const [trade] = await client.findByKey({ key });
  return trade?.kind === 'orders' ? { ...(trade as Batch<Placement>), replayed: true } : undefined;
}

/** Gives nothing for a dry run that passes. */
export async function send(
  { client, terminal, show }: Session,
  basket: Basket,
  request: BatchRequest,
  { yes, dryRun }: { yes: boolean; dryRun: boolean },
): Promise<Sent | undefined> {
  const orders = counted(basket.lines.length, 'order');
  try {
    await client.checkBatch(request);
    if (dryRun) return void show(planOf(basket), [...preview(basket), '', `${orders} would be sent.`]);
    note(terminal, ...preview(basket), '');
    if (!yes && !(await confirm(terminal, `Send ${orders} as "${basket.id}"?`)))
      throw new BasketRefused('Nothing was sent.');
    return await client.placeBatch(request, { key: basket.key });
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    // The request of a run that crashed may have landed since the first look, and a refusal must not hide it.
    const landed = await sentBefore(client, basket);
    if (landed) return landed;
    throw inTermsOfRows(basket, error);
  }
}

/** The API names a leg by its place in the batch, which is not its place in the file. */
function inTermsOfRows(basket: Basket, error: RefusedError): Error {
  const { errors, field, code } = error.problem;
  const named = errors ?? [{ field: String(field), message: error.message.replace(`${field}: `, '') }];
  const faults = inFileOrder(basket).flatMap((line) =>
    named.flatMap(({ field, message }) => {
      const [list, index, name] = field.split('.');
      return list === 'orders' && basket.lines[Number(index)] === line ? [faultAt(line, name, message)] : [];
    }),
  );
  if (faults.length === 0) return error;
  const isRepeat = code === 'duplicate_client_order_id';
  return new BasketRefused(`Nothing was sent now.${isRepeat ? ' This --id has been used before.' : ''}`, faults);
}
