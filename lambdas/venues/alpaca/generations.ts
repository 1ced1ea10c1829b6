import type { Leg } from '../../domain/report.ts';
import type { OrderReader } from './order-reader.ts';
import { type AlpacaOrder, type CurrentLeg, isChanging, isLive, levelOf, roleOf } from './reports.ts';

/** Each amendment at Alpaca makes a new order. This finds the generation of an order or a leg that is in force. */

/** Only a cycle comes to this: a pass runs out of requests first. */
export const MAX_GENERATIONS = 20_000;

/** The new order of an amendment that has failed, or that may not have been carried out yet. */
const isTentative = ({ replaces, status }: AlpacaOrder): boolean =>
  Boolean(replaces) && ['rejected', 'pending_new', 'accepted'].includes(status ?? '');

/** A leg that loses may name the winner as its successor. An amendment keeps the type, and only a stop can turn into another. */
const canSucceed = (order: AlpacaOrder, next: AlpacaOrder): boolean =>
  order.type === next.type || order.type === 'stop_limit' || (order.type !== 'limit' && next.type !== 'limit');

/** From `start` to the generation in force. `hasLost` says that the last one ended `replaced`, and nothing took its place. */
export async function chainFrom(
  reader: OrderReader,
  start: AlpacaOrder,
): Promise<{ chain: AlpacaOrder[]; hasLost: boolean }> {
  let last = (isTentative(start) && (await reader.neighbour(start, 'replaces', 1))) || start;
  const chain = [last];
  while (last.status === 'replaced' && chain.length < MAX_GENERATIONS) {
    const next = await reader.neighbour(last, 'replacedBy', chain.length);
    // A successor that is named but not found may only be late.
    if (!next || !canSucceed(last, next)) return { chain, hasLost: Boolean(next) || !last.replacedBy };
    chain.push(next);
    last = next;
  }
  return { chain, hasLost: false };
}

/**
 * A parent may list the first generation of a leg, the latest, all of them or none. So a walk starts from the generation
 * that the last lookup reached, and its cost does not grow with the number of amendments.
 */
export async function currentLegs(reader: OrderReader, listed: AlpacaOrder[], known: Leg[]): Promise<CurrentLeg[]> {
  const legs: CurrentLeg[] = [];
  for (const role of new Set([...listed.map(roleOf), ...known.map((leg) => leg.role)])) {
    const own = listed.filter((leg) => roleOf(leg) === role);
    const last = known.find((leg) => leg.role === role);
    const start = inForce(own) ?? (last?.venueOrderId ? await reader.get(last.venueOrderId) : undefined) ?? own.at(-1);
    if (!start) continue;
    const { chain, hasLost } = await chainFrom(reader, start);
    const price = chain.map((order) => levelOf(role, order)).findLast(Boolean) ?? last?.price;
    legs.push({ role, order: chain.at(-1) ?? start, price, hasLost });
  }
  // Once one leg has filled, no successor of the other is to come.
  const isDecided = legs.some(({ order }) => order.status === 'filled');
  return legs.map((leg) => (isDecided && leg.order.status === 'replaced' ? { ...leg, hasLost: true } : leg));
}

/** Among the listed generations of one leg may be the new order of an amendment that failed or is under way. */
function inForce(generations: AlpacaOrder[]): AlpacaOrder | undefined {
  const candidates = generations.filter((leg) => leg.status !== 'replaced' && !isTentative(leg));
  const filled = candidates.find(({ status }) => status === 'filled');
  return filled ?? candidates.find(isChanging) ?? candidates.find(isLive) ?? candidates[0];
}
