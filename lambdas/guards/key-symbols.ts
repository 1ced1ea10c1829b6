import type { Account } from '../accounts/account.ts';
import { mayActOn } from '../accounts/allowed-symbols.ts';
import type { Limits } from '../accounts/limits.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';

/** A key that is limited to some symbols may not cancel, close or amend in any other. An account's limits stop no exit. */
export async function refuseOtherSymbols(
  context: Context,
  keyLimits: Limits | undefined,
  account: Account,
  symbols: string[],
): Promise<Refusal | undefined> {
  const distinct = [...new Set(symbols)];
  const allowed = await Promise.all(distinct.map((symbol) => mayActOn(context, account, keyLimits?.symbols, symbol)));
  const other = distinct.find((_, index) => !allowed[index]);
  return other === undefined
    ? undefined
    : refuse('limit_exceeded', `Nothing was done: ${other} is not among the symbols that this key allows.`);
}
