import { type Account, entryOf, type Group, isLive, type Role } from './alpaca-account.ts';
import type { Ledger, LedgerOrder, LevelChange } from './simulated-broker.ts';

/** The numbers among `fields` that are set. */
export function stated<Name extends string>(
  fields: Record<Name, string | null | undefined>,
): Partial<Record<Name, number>> {
  const numbers: Partial<Record<Name, number>> = {};
  for (const name in fields) if (fields[name]) numbers[name] = Number(fields[name]);
  return numbers;
}

export function levelsOf(group: Group): LevelChange['after'] {
  const { row } = entryOf(group);
  const leg = (role: Role) => group.lines.find((line) => line.role === role)?.row;
  return stated({
    quantity: row.qty,
    limitPrice: row.limit_price,
    stopPrice: row.stop_price,
    stopLoss: leg('stop_loss')?.stop_price,
    takeProfit: leg('take_profit')?.limit_price,
  });
}

function orderOf(group: Group): LedgerOrder {
  const { row, rows, filled } = entryOf(group);
  return {
    id: (rows[0] ?? row).id,
    aliases: group.lines.flatMap((line) => line.rows.map(({ id }) => id)),
    ref: group.ref,
    symbol: row.symbol,
    side: row.side,
    type: row.type,
    // A notional order has no quantity but what it has filled.
    quantity: filled,
    ...levelsOf(group),
    filled,
    state: isLive(row) ? 'working' : (row.status as LedgerOrder['state']),
    placedAtMs: group.placedAtMs,
    endedAtMs: group.endedAtMs,
  };
}

export const ledgerOf = (account: Account): Ledger => ({
  arrivals: account.arrivals,
  orders: account.groups.map(orderOf),
  fills: account.ledgerFills,
  levelChanges: account.levelChanges,
  positions: [...account.positions].map(([id, held]) => ({
    id,
    aliases: [id],
    symbol: id,
    side: held > 0 ? 'buy' : 'sell',
    quantity: Math.abs(held),
  })),
});
