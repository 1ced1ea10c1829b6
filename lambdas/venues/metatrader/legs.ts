import { type Execution, hasFills, hasLiveLegs, isResting, type Leg, type Report } from '../../domain/report.ts';
import { type Levels, levelsOf, unlessZero } from '../../domain/terms.ts';
import type { OrderQuery } from '../../domain/venue.ts';
import { averagePrice, compare, sum } from '../../platform/decimal.ts';
import { type Row, text, ticket } from '../fields.ts';
import type { Positions } from './positions.ts';
import { causeOf, executionsIn, exitsIn, isExit, isLaterTicket, isMt4, sideIn, volumeOf } from './rows.ts';

/** MetaTrader has no orders for a stop-loss or a take-profit. They are levels on the order, and then on its position. */

const ROLES = [
  { role: 'stop_loss', level: 'stopLoss' },
  { role: 'take_profit', level: 'takeProfit' },
] as const;

export function legsAt(levels: Levels, status: Leg['status']): Leg[] | undefined {
  const legs = ROLES.flatMap(({ role, level }) => {
    const price = unlessZero(levels[level]);
    return price ? [{ role, status, price }] : [];
  });
  return legs.length > 0 ? legs : undefined;
}

/** What has become of an order's fills. `closings` are the deals that took them out again. */
type Holding = { kind: 'open'; position: Row } | { kind: 'ended'; closings: Row[] } | { kind: 'unseen' };

/** Until a deal says otherwise, a position has the ticket of the order that opened it. */
export const positionIdOf = ({ known }: OrderQuery, report: Report): string =>
  report.positionId ?? known?.positionId ?? report.venueOrderId ?? '';

/** `complete` says that every list has been read to its end. */
export function withLegs(query: OrderQuery, report: Report, positions: Positions, complete: boolean): Report {
  const { terms, known } = query;
  const levels = { ...levelsOf(terms), ...levelsOf(known?.terms), ...levelsOf(report.terms) };
  // An empty list says that the legs have been taken off, where no list would say nothing.
  const at = (current: Levels, status: Leg['status']): Leg[] | undefined =>
    legsAt(current, status) ?? (known?.legs && []);
  if (!hasFills(report)) return { ...report, legs: at(levels, isResting(report) ? 'waiting' : 'canceled') };

  const holding = holdingOf(query, report, positions);
  if (holding.kind === 'open') {
    const current = exitsIn(holding.position);
    // The order's own record may not show yet, and a new stop-loss cannot be judged without the side.
    const ofPosition = { symbol: text(holding.position.symbol), side: sideIn(holding.position) };
    // The rest of a part-filled order has levels of its own, if it has a price.
    const twoParts = isResting(report) && (report.terms?.type !== 'market' || report.restingPrice !== undefined);
    return {
      ...report,
      positionId: ticket(holding.position.id),
      positionOpen: true,
      positionLevels: twoParts ? current : undefined,
      terms: twoParts ? report.terms : { ...ofPosition, ...report.terms, ...current },
      legs: at(current, 'working'),
    };
  }
  const positionOpen = holding.kind === 'ended' ? false : undefined;
  if (isResting(report)) {
    const positionLevels = holding.kind === 'unseen' ? {} : undefined;
    return { ...report, positionOpen, positionLevels, legs: at(levels, 'working') };
  }

  const endedBefore = known?.legs && !hasLiveLegs(known) ? known.legs : undefined;
  const legs = endedBefore ?? (holding.kind === 'ended' ? endedLegs(levels, holding.closings) : undefined);
  const shown: Report = {
    ...report,
    positionOpen,
    terms: report.terms && { ...report.terms, stopLoss: undefined, takeProfit: undefined },
    legs: legs ?? at(levels, 'working'),
  };
  return complete && positions.open && hasLiveLegs(shown) ? { ...shown, positionMissing: true } : shown;
}

function holdingOf(query: OrderQuery, report: Report, positions: Positions): Holding {
  if (!positions.open) return { kind: 'unseen' };
  const id = positions.lastTicketOf(positionIdOf(query, report));
  const [position, exits] = [positions.open.get(id), positions.dealsOf(id).filter(isExit)];
  const side = query.terms?.side ?? report.terms?.side;
  const lastFill = (report.executions ?? query.known?.executions)?.at(-1);
  const closings = exits.filter((deal) => sideIn(deal) !== side);

  // On a netting account a position keeps its ticket when it changes side. Its levels are then another order's.
  const later = exits.filter((deal) => lastFill && isAfter(deal, lastFill));
  const onOtherSide = position && side && (sideIn(position) ?? side) !== side;
  const hasTurned = later.some((deal) => onOtherSide || deal.entryType === 'DEAL_ENTRY_INOUT');
  const own = exits.filter(
    (deal) => deal.entryType === 'DEAL_ENTRY_OUT' && ticket(deal.orderId) === report.venueOrderId,
  );
  const openedNothing =
    own.length > 0 && !isMt4(own[0] ?? {}) && compare(volumeOf(own), report.filledQuantity ?? '0') >= 0;
  if (hasTurned || openedNothing) return { kind: 'ended', closings: [] };
  // Without a deal that explains the other side, the list may only be lagging behind this order's own fill.
  if (position) return onOtherSide || positions.isLost(id) ? { kind: 'unseen' } : { kind: 'open', position };

  // The list of positions can lag behind a fill, so it takes the closing deals as well to end the legs.
  const allOut =
    exits.some((deal) => isMt4(deal) || causeOf(deal)) || compare(volumeOf(exits), report.filledQuantity ?? '0') >= 0;
  return exits.length > 0 && allOut && !positions.isLost(id) ? { kind: 'ended', closings } : { kind: 'unseen' };
}

function isAfter(deal: Row, fill: Execution): boolean {
  const laterByMs = Date.parse(text(deal.time) ?? '') - Date.parse(fill.time ?? '');
  return laterByMs ? laterByMs > 0 : isLaterTicket(ticket(deal.id) ?? '', fill.id);
}

/** Each closing deal says why it was made. */
function endedLegs(levels: Levels, closings: Row[]): Leg[] | undefined {
  return legsAt(levels, 'canceled')?.map((leg) => {
    const fills = executionsIn(closings.filter((deal) => causeOf(deal) === leg.role));
    if (fills.length === 0) return leg;
    return {
      ...leg,
      status: 'filled',
      filledQuantity: sum(fills.map(({ quantity }) => quantity)),
      averagePrice: averagePrice(fills),
    };
  });
}
