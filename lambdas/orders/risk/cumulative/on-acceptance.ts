import type { Context } from '../../../domain/context.ts';
import { targetOrderId } from '../../../domain/instruction.ts';
import { currentTerms, isOrder, venueSymbolOf } from '../../../domain/operation.ts';
import type { Admitted } from '../../accept/admission.ts';
import { readOperation } from '../../store/operation-store.ts';
import { type Demand, demandOfAmendment, demandOfOrder } from './demand.ts';
import { type Ruling, ruleOn } from './ruling.ts';

/** Rules on a request's instructions, in their order. An entry that is undefined is not to be judged. */
export async function ruleOnRequest(context: Context, entries: (Admitted | undefined)[]): Promise<Ruling> {
  return ruleOn(context, await Promise.all(entries.map((one) => one && demandOf(context, one))), 'acceptance');
}

async function demandOf(context: Context, { account, holders, instruction }: Admitted): Promise<Demand | undefined> {
  if (holders.length === 0) return undefined;
  const job = { context, account, hurried: true };
  if (instruction.kind === 'place') return demandOfOrder(job, holders, instruction);
  // An amendment of a ticket is judged when it is sent, beside the venue's own record of the order.
  const orderId = targetOrderId(instruction);
  if (instruction.kind !== 'amend' || orderId === undefined) return undefined;
  const order = await readOperation(context, orderId);
  if (!isOrder(order)) return undefined;
  return demandOfAmendment(job, holders, instruction, { ...currentTerms(order), symbol: venueSymbolOf(order) });
}
