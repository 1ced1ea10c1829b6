import type { Command } from 'commander';
import { UsageError } from './exit.ts';
import { accumulating, checked } from './options.ts';

/** The options by which a key or an account is given its cumulative limits. The API judges the numbers. */

export interface CumulativeLimits {
  maxPosition?: string | Record<string, string>;
  maxOrdersPerMinute?: number;
  maxDailyLoss?: string;
}

/** Either one quantity for all symbols, or `SYMBOL=QUANTITY` once for each. */
function positionLimit(value: string, earlier: CumulativeLimits['maxPosition']): CumulativeLimits['maxPosition'] {
  const [, symbol, quantity = ''] = /^(.+)=([^=]*)$/.exec(value) ?? [];
  if (symbol === undefined && earlier === undefined) return value;
  if (symbol === undefined || typeof earlier === 'string')
    throw new UsageError('--max-position takes one quantity for all symbols, or SYMBOL=QUANTITY for each');
  if (earlier && Object.hasOwn(earlier, symbol)) throw new UsageError(`--max-position names ${symbol} twice`);
  return { ...earlier, [symbol]: quantity };
}

const wholeNumber = (value: string): number =>
  Number(checked('--max-orders-per-minute', 'a whole number', (text) => /^\d{1,9}$/.test(text))(value));

export const withCumulativeLimits = (command: Command): Command =>
  command
    .option(
      '--max-position <[SYMBOL=]N>',
      'The largest net position in a symbol (repeatable by symbol)',
      accumulating(positionLimit),
    )
    .option('--max-orders-per-minute <N>', 'The most new orders in any minute', wholeNumber)
    .option('--max-daily-loss <N>', "The loss of equity that ends the day's trading");
