import { averagePrice, sum } from '../../core/decimal.ts';
import { hasFills, hasLiveLegs, isResting, type Leg, type Report } from '../../model/report.ts';
import { type Levels, levelsOf, unlessZero } from '../../model/terms.ts';
import type { Row } from '../fields.ts';
import type { Wanted } from '../venue.ts';
import { executionsIn, exitsIn } from './rows.ts';

/** MetaTrader has no orders for a stop-loss or a take-profit. They are levels on the order, and then on its position. */

const ROLES = [
  { role: 'stop_loss', level: 'stopLoss', reason: 'DEAL_REASON_SL' },
  { role: 'take_profit', level: 'takeProfit', reason: 'DEAL_REASON_TP' },
] as const;

/** What the pass has seen of all positions, by their id. `open` is absent if that list was not read. */
export interface Positions {
  open?: Map<string, Row>;
  exits: Map<string, Map<string, Row>>;
}

export function legsAt(levels: Levels, status: Leg['status']): Leg[] | undefined {
  const legs = ROLES.flatMap(({ role, level }) => {
    const price = unlessZero(levels[level]);
    return price ? [{ role, status, price }] : [];
  });
  return legs.length > 0 ? legs : undefined;
}

export function withLegs({ terms, known }: Wanted, report: Report, { open, exits }: Positions): Report {
  const levels = { ...levelsOf(terms), ...levelsOf(known?.terms), ...levelsOf(report.terms) };
  // An empty list says that the legs have been taken off, where no list would say nothing.
  const at = (current: Levels, status: Leg['status']): Leg[] | undefined =>
    legsAt(current, status) ?? (known?.legs && []);
  if (!hasFills(report)) return { ...report, legs: at(levels, isResting(report) ? 'waiting' : 'canceled') };
  if (isResting(report)) return { ...report, legs: at(levels, 'working') };

  const positionId = report.positionId ?? known?.positionId ?? '';
  const position = open?.get(positionId);
  if (position) {
    const current = exitsIn(position);
    return { ...report, positionOpen: true, terms: { ...report.terms, ...current }, legs: at(current, 'working') };
  }
  // The list of positions can lag behind a fill, so it takes a closing deal as well to end the legs.
  const closings = [...(exits.get(positionId)?.values() ?? [])];
  const ended =
    known?.legs && !hasLiveLegs(known) ? known.legs : open && closings.length > 0 && endedLegs(levels, closings);
  const unshown = { stopLoss: undefined, takeProfit: undefined };
  return {
    ...report,
    positionOpen: open && closings.length > 0 ? false : undefined,
    terms: report.terms && { ...report.terms, ...unshown },
    legs: ended || at(levels, 'working'),
  };
}

/** Each closing deal says why it was made. */
function endedLegs(levels: Levels, closings: Row[]): Leg[] | undefined {
  return legsAt(levels, 'canceled')?.map((leg) => {
    const reason = ROLES.find(({ role }) => role === leg.role)?.reason;
    const fills = executionsIn(closings.filter((deal) => deal.reason === reason));
    if (fills.length === 0) return leg;
    return {
      ...leg,
      status: 'filled',
      filledQuantity: sum(fills.map(({ quantity }) => quantity)),
      averagePrice: averagePrice(fills),
    };
  });
}
