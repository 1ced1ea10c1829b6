import type { Account } from '../accounts/account.ts';
import { otherSymbolFault } from '../accounts/allowed-symbols.ts';
import type { Limits } from '../accounts/limits.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';

/** A key that is limited to some symbols may not cancel, close or amend in any other. An account's limits stop no exit. */
export async function refuseOtherSymbols(
  context: Context,
  keyLimits: Limits | undefined,
  account: Account,
  symbols: (string | undefined)[],
): Promise<Refusal | undefined> {
  const fault = await otherSymbolFault(context, account, keyLimits, symbols);
  return fault === undefined ? undefined : refuse('limit_exceeded', `Nothing was done: ${fault}.`);
}
