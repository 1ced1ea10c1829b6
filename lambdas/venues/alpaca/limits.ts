import type { Amend, Instruction } from '../../domain/instruction.ts';
import type { Levels, Terms } from '../../domain/terms.ts';
import type { FieldError } from '../../platform/refusal.ts';

type Rule = [broken: unknown, field: string, message: string];

export function unsupported(instruction: Instruction): FieldError[] {
  const rules: Rule[] = [
    ...(instruction.kind === 'place' ? orderRules(instruction.terms) : []),
    ...(instruction.kind === 'amend' ? amendRules(instruction) : []),
    [
      instruction.kind === 'close' && instruction.byPositionId,
      'closeByPositionId',
      'Alpaca holds one position for each symbol',
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, field, message]) => ({ field, message }));
}

function orderRules({
  symbol,
  type,
  timeInForce,
  quantity,
  notional,
  extendedHours,
  stopLoss,
  takeProfit,
}: Terms): Rule[] {
  const crypto = symbol.includes('/');
  const fractional = notional !== undefined || quantity?.includes('.');
  const bracket = stopLoss ? 'stopLoss' : takeProfit && 'takeProfit';
  const lasts = timeInForce === 'day' || timeInForce === 'gtc';
  return [
    [timeInForce === 'gtd', 'timeInForce', 'Alpaca has no gtd'],
    [crypto && timeInForce !== 'gtc' && timeInForce !== 'ioc', 'timeInForce', 'Alpaca takes gtc or ioc for crypto'],
    [
      !crypto && fractional && timeInForce !== 'day',
      'timeInForce',
      'Alpaca takes only day for notional and fractional orders',
    ],
    [notional && type !== 'market', 'notional', 'Alpaca takes it only on a market order'],
    [
      extendedHours && (type !== 'limit' || !lasts),
      'extendedHours',
      'Alpaca takes it only on a day or gtc limit order',
    ],
    [
      bracket && (crypto || fractional || extendedHours || !lasts),
      bracket ?? '',
      'Alpaca takes it only on whole shares, day or gtc, in regular hours',
    ],
  ];
}

export const ONE_ORDER_AT_A_TIME = 'at Alpaca each leg is an order of its own; amend one in each request';

export const changesSeveralOrders = ({ stopLoss, takeProfit, ...entry }: Levels): boolean =>
  [stopLoss, takeProfit, Object.values(entry).find(Boolean)].filter(Boolean).length > 1;

function amendRules({ target, changes }: Amend): Rule[] {
  const { stopLoss, takeProfit, quantity, price } = changes;
  const leg = stopLoss ? 'stopLoss' : 'takeProfit';
  return [
    ['positionId' in target, 'positionId', "Alpaca's stop-loss and take-profit belong to an order, not a position"],
    // An `ORDER_MODIFY`, which has a `price`, restates levels that stay. What it changes shows only when it is sent.
    [!price && changesSeveralOrders(changes), leg, ONE_ORDER_AT_A_TIME],
    [stopLoss === '0' || takeProfit === '0', leg, 'Alpaca cannot take one leg off a bracket'],
    [quantity?.includes('.'), 'quantity', 'Alpaca amends only whole shares'],
  ];
}
