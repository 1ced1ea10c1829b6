import Big from 'big.js';
import type { Context } from '../domain/context.ts';
import { isSameSymbol, symbolKey } from '../domain/terms.ts';
import { compare, type Decimal } from '../platform/decimal.ts';
import { digest } from '../platform/digest.ts';
import { layout } from '../platform/layout.ts';
import type { Write } from '../platform/table.ts';
import type { Account } from './account.ts';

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

/** A rule as it was found. `listedAs` may be another spelling than the one that was asked for. */
export interface ListedRule extends SymbolRule {
  listedAs: string;
}

/** Stored format. */
interface Part {
  rules: SymbolRules;
  /** Each rule is also in the part of its `symbolKey`, so that any spelling leads to it. */
  bySymbolKey?: boolean;
}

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
  const parts = rules.map(([symbol]) => [partOf(symbol), partOf(symbolKey(symbol))]);
  return PARTS.map((part) => ({
    action: 'put',
    key: layout.symbolRules(profileId, part),
    item: { rules: rules.filter((_, index) => parts[index]?.includes(part)), bySymbolKey: true } satisfies Part,
  }));
};

export const symbolRuleDeletes = (profileId: string): Write[] =>
  PARTS.map((part) => ({ action: 'delete', key: layout.symbolRules(profileId, part) }));

/** The rule under this very spelling, or else under any other. */
export async function readSymbolRule(
  { table }: Context,
  { profileId }: Account,
  symbol: string | undefined,
): Promise<ListedRule | undefined> {
  if (profileId === undefined || symbol === undefined) return undefined;
  const read = (part: number): Promise<Part | undefined> => table.get(layout.symbolRules(profileId, part));
  const part = await read(partOf(symbolKey(symbol)));
  if (!part) return undefined;
  const rule = ruleIn(part.rules, symbol);
  if (part.bySymbolKey || rule?.listedAs === symbol) return rule;
  // This file was stored by its own spellings alone, so the rule may be in any part.
  return ruleIn(
    (await Promise.all(PARTS.map(read))).flatMap((one) => one?.rules ?? []),
    symbol,
  );
}

function ruleIn(rules: SymbolRules, symbol: string): ListedRule | undefined {
  const entry = rules.find(([name]) => name === symbol) ?? rules.find(([name]) => isSameSymbol(name, symbol));
  return entry && { ...entry[1], listedAs: entry[0] };
}

/** Only the file's own spelling is renamed, as a broker may list `Gold` and `GOLD` as different things. */
export const venueSymbolOf = (symbol: string | undefined, rule: ListedRule | undefined): string | undefined =>
  rule?.listedAs === symbol ? rule?.symbol : undefined;

/** A size that does not fit is refused, never rounded. */
export function sizeFault(rule: SymbolRule | undefined, quantity: Decimal | undefined): string | undefined {
  if (!rule || !quantity) return undefined;
  const { lotStep, minQuantity, maxQuantity } = rule;
  const mustBe = (what: string): string => `must be ${what}, by the profile's symbols.json`;
  if (minQuantity && compare(quantity, minQuantity) < 0) return mustBe(`at least ${minQuantity}`);
  if (maxQuantity && compare(quantity, maxQuantity) > 0) return mustBe(`at most ${maxQuantity}`);
  return lotStep && !new Big(quantity).mod(lotStep).eq(0) ? mustBe(`a multiple of ${lotStep}`) : undefined;
}
