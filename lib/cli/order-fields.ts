import type { ORDER } from '../../lambdas/api/order-body.ts';
import { ORDER_TYPES, SIDES, TIMES_IN_FORCE } from '../../lambdas/domain/terms.ts';
import type { OrderType } from '../client/index.ts';

export interface OrderField {
  /** How to read the field's cell in a basket: as a kind of value, or as one of these words. */
  format: 'decimal' | 'boolean' | 'time' | 'text' | 'symbol' | readonly string[];
  /** Other headings for its column. "Price", "Amount" and "Stop" are left out, as each could mean two fields. */
  aliases?: string[];
  /** Its option in `orderonce order`. */
  option?: [flags: string, help: string];
}

type TermName = Exclude<keyof typeof ORDER, 'comment' | 'ifLost' | 'clientOrderId' | 'sendBy' | 'allowDuplicate'>;

/**
 * The options of `order`, a basket's columns and an order's printed form all follow from this table. It is checked
 * against the request schema's type, because importing the schema itself would load Zod on every run.
 */
export const ORDER_FIELDS: Record<TermName, OrderField> = {
  symbol: { format: 'symbol', aliases: ['ticker', 'instrument'] },
  side: { format: SIDES, aliases: ['action', 'direction', 'buysell'] },
  quantity: { format: 'decimal', aliases: ['qty', 'shares', 'lots', 'volume', 'units'] },
  notional: { format: 'decimal' },
  type: { format: ORDER_TYPES, aliases: ['ordertype'] },
  limitPrice: { format: 'decimal', aliases: ['limit', 'lmtprice'], option: ['--limit <PRICE>', 'The limit price'] },
  stopPrice: { format: 'decimal', option: ['--stop <PRICE>', 'The stop price'] },
  stopLoss: { format: 'decimal', aliases: ['sl'], option: ['--stop-loss <PRICE>', 'Attach a stop-loss'] },
  takeProfit: { format: 'decimal', aliases: ['tp'], option: ['--take-profit <PRICE>', 'Attach a take-profit'] },
  timeInForce: {
    format: TIMES_IN_FORCE,
    aliases: ['tif'],
    option: ['--time-in-force <NAME>', `One of ${TIMES_IN_FORCE.join(', ')}`],
  },
  expiresAt: { format: 'time', option: ['--expires-at <TIME>', 'When a gtd order expires'] },
  extendedHours: { format: 'boolean', option: ['--extended-hours', 'Also trade outside regular hours'] },
};

/** The type that an order's prices imply. An empty price counts, so that the order is refused and not sent at market. */
export function impliedType({ limitPrice, stopPrice }: { limitPrice?: unknown; stopPrice?: unknown }): OrderType {
  if (stopPrice === undefined) return limitPrice === undefined ? 'market' : 'limit';
  return limitPrice === undefined ? 'stop' : 'stop_limit';
}
