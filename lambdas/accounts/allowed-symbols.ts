import type { Context } from '../domain/context.ts';
import { isSameSymbol } from '../domain/terms.ts';
import type { Refusal } from '../platform/refusal.ts';
import type { Account } from './account.ts';
import { venueOf } from './connection.ts';
import { type Limits, limitExceeded } from './limits.ts';
import { namesOf, readSymbolRule } from './symbol-rules.ts';

/** Whether a symbol is among a limit's `symbols`. They are compared as the venue names them, as that is what trades. */

async function venueNames(context: Context, account: Account, symbols: string[]): Promise<string[]> {
  const rules = await Promise.all(symbols.map((symbol) => readSymbolRule(context, account, symbol)));
  return symbols.map((symbol, index) => rules[index]?.symbol ?? symbol);
}

/** For an order, which goes to the venue as `venueSymbol`. ETH/USD does not allow ETH/BTC, which also trades bitcoin. */
export async function mayTrade(
  context: Context,
  account: Account,
  allowed: string[] | undefined,
  symbol: string | undefined,
  venueSymbol = symbol,
): Promise<boolean> {
  if (!allowed) return true;
  if (symbol === undefined || venueSymbol === undefined) return false;
  if (allowed.includes(symbol) || allowed.includes(venueSymbol)) return true;
  return (await venueNames(context, account, allowed)).some((name) => isSameSymbol(name, venueSymbol));
}

/** For what is already open. Whoever may buy ETH/BTC may close the position that it builds, whatever that is called. */
export async function mayActOn(
  context: Context,
  account: Account,
  allowed: string[] | undefined,
  symbol: string,
): Promise<boolean> {
  if (!allowed || allowed.includes(symbol)) return true;
  const [rule, names] = await Promise.all([
    readSymbolRule(context, account, symbol),
    venueNames(context, account, allowed),
  ]);
  const venue = venueOf(context, account);
  const held = (name: string): string => venue.positionSymbol?.(name) ?? name;
  return namesOf(symbol, rule).some((own) =>
    names.some((name) => isSameSymbol(name, own) || isSameSymbol(held(name), held(own))),
  );
}

/** A key that is limited to some symbols may not cancel, close or amend in any other. An account's limits stop no exit. */
export async function refuseOtherSymbols(
  context: Context,
  keyLimits: Limits | undefined,
  account: Account,
  symbols: (string | undefined)[],
): Promise<Refusal | undefined> {
  const allowed = keyLimits?.symbols;
  if (!allowed) return undefined;
  const refusals = [...new Set(symbols)].map(async (symbol) =>
    symbol !== undefined && (await mayActOn(context, account, allowed, symbol))
      ? undefined
      : limitExceeded(
          { name: 'symbols', scope: 'key', value: allowed.join(', '), used: symbol },
          `${symbol ?? 'An unknown symbol'} is not among the symbols that this key allows.`,
        ),
  );
  return (await Promise.all(refusals)).find(Boolean);
}
