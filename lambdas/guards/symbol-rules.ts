import Big from 'big.js';
import type { Account } from '../accounts/account.ts';
import type { Context } from '../core/context.ts';
import { compare, type Decimal } from '../core/decimal.ts';
import { digest } from '../core/digest.ts';
import { layout } from '../store/layout.ts';
import type { Write } from '../store/table.ts';

/** One entry of a profile's `symbols.json`. */
export interface SymbolRule {
  /** What the venue calls it. */
  symbol?: string;
  /** Set on the copy that is filed under the venue's name: what the file calls it. */
  alias?: string;
  lotStep?: Decimal;
  minQuantity?: Decimal;
  maxQuantity?: Decimal;
}

export type SymbolRules = [symbol: string, rule: SymbolRule][];

/** The file is stored in this many parts, so that an order reads a small one and not 300 KB. Stored format. */
const PARTS = Array.from({ length: 32 }, (_, part) => part);
const partOf = (symbol: string): number => Buffer.from(digest(symbol), 'base64url').readUInt8() % PARTS.length;

export const namesOf = (symbol: string | undefined, rule: SymbolRule | undefined): string[] =>
  [symbol, rule?.symbol, rule?.alias].filter((name) => name !== undefined);

export const symbolRuleWrites = (profileId: string, stated: SymbolRules): Write[] => {
  // Positions show the venue's name, so clients will use it, and the rule must hold under it too.
  const reversed = stated.flatMap(
    ([alias, { symbol, ...sizes }]): SymbolRules => (symbol ? [[symbol, { ...sizes, alias }]] : []),
  );
  const rules = [...new Map([...reversed, ...stated])];
  const parts = rules.map(([symbol]) => partOf(symbol));
  return PARTS.map((part) => ({
    action: 'put',
    key: layout.symbolRules(profileId, part),
    item: { rules: rules.filter((_, index) => parts[index] === part) },
  }));
};

export const symbolRuleDeletes = (profileId: string): Write[] =>
  PARTS.map((part) => ({ action: 'delete', key: layout.symbolRules(profileId, part) }));

export async function readSymbolRule(
  { table }: Context,
  { profileId }: Account,
  symbol: string | undefined,
): Promise<SymbolRule | undefined> {
  if (profileId === undefined || symbol === undefined) return undefined;
  const part = await table.get<{ rules: SymbolRules }>(layout.symbolRules(profileId, partOf(symbol)));
  return part?.rules.find(([name]) => name === symbol)?.[1];
}

/** A size that does not fit is refused, never rounded. */
export function sizeFault({ lotStep, minQuantity, maxQuantity }: SymbolRule, quantity: Decimal): string | undefined {
  if (minQuantity && compare(quantity, minQuantity) < 0) return `must be at least ${minQuantity}`;
  if (maxQuantity && compare(quantity, maxQuantity) > 0) return `must be at most ${maxQuantity}`;
  return lotStep && !new Big(quantity).mod(lotStep).eq(0) ? `must be a multiple of ${lotStep}` : undefined;
}
