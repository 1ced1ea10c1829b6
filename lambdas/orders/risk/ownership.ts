import { venueOf } from '../../accounts/connection.ts';
import { readCredential } from '../../accounts/credentials/credential.ts';
import { type Fill, inVenueOrder } from '../../domain/fill.ts';
import { type Id, idOfRef, refOf } from '../../domain/id.ts';
import type { OrderTarget, Owner } from '../../domain/instruction.ts';
import { isOrder, type Operation, updatedAtMsOf, venueSymbolOf } from '../../domain/operation.ts';
import { hasFills } from '../../domain/report.ts';
import { historyOf, type PositionFill, reachesOpening, shareOf } from '../../domain/share.ts';
import { isSameSymbol } from '../../domain/terms.ts';
import type { OpenOrder, Position, Reading } from '../../domain/venue.ts';
import { compare, type Decimal, subtract, sum } from '../../platform/decimal.ts';
import { fillsOf } from '../books/fill-store.ts';
import { Bookkeeper } from '../books/record-fills.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { isLive, operationsAround, fillsOf as reportedFillsOf } from '../send/liquidation/scope.ts';
import { readOperation } from '../store/operation-store.ts';

/** How far back the books are searched for the opening of a position. */
const MAX_FILLS = 10_000;
const FILLS_PER_PAGE = 200;

/** An open position, and how much of it is the key's. */
export interface Stake {
  position: Position;
  share: Decimal;
}

export interface Stakes {
  stakes: Stake[];
  /** The key's open and recent operations, as they stood before the positions were read. */
  operations: Operation[];
}

type AttributedFill = PositionFill & Pick<Fill, 'operationId'>;

/** Works out what on one account a key has opened. The tokens that were narrowed from the key count as that key. */
export class Ownership {
  readonly #job: Job;
  readonly #owner: Owner;
  readonly #isOwnKey = new Map<string, Promise<boolean>>();

  constructor(job: Job, owner: Owner) {
    this.#job = job;
    this.#owner = owner;
  }

  async owns(operation: Operation | undefined): Promise<boolean> {
    const { context, account } = this.#job;
    const [{ keyId }, credentialId] = [this.#owner, operation?.by.credentialId];
    if (credentialId === undefined || credentialId === keyId) return credentialId === keyId;
    const isOwn =
      this.#isOwnKey.get(credentialId) ??
      readCredential(context, account.orgId, credentialId).then((key) => key?.grant.ancestors?.[0]?.id === keyId);
    this.#isOwnKey.set(credentialId, isOwn);
    return isOwn;
  }

  async ownAmong<T extends Operation>(operations: T[]): Promise<T[]> {
    const areOwn = await Promise.all(operations.map((operation) => this.owns(operation)));
    return operations.filter((_, index) => areOwn[index]);
  }

  /** The venue is asked only about a ticket that no open or recent order is known to have. */
  async ownsOrder(target: OrderTarget): Promise<Reading<boolean>> {
    const { context, account } = this.#job;
    const judge = async (order: Operation | undefined) => ({ kind: 'read', value: await this.owns(order) }) as const;
    if ('orderId' in target) return judge(await readOperation(context, target.orderId));

    const operations = await operationsAround(this.#job, context.clock.nowMs());
    const stored = operations.filter(isOrder).find((order) => hasTicket(order, target.venueOrderId));
    const venue = venueOf(context, account);
    if (stored || !venue.refsOf) return judge(stored);
    const refs = await venue.refsOf(target.venueOrderId, lookUntilMs(this.#job));
    if (refs.kind === 'failed') return refs;
    const named = await this.#read(refs.value.map((ref) => idOfRef(account.id, ref)));
    // Where a venue nets, orders with tickets of their own share the position that has this order's ticket.
    const mayHaveIt = (order: Operation): boolean =>
      venue.renumbersOrders || !order.report?.venueOrderId || hasTicket(order, target.venueOrderId);
    return judge(named.find(mayHaveIt));
  }

  /** Brings the books up to date, then reads the positions. It fails if the key's fills may not show yet. */
  async stakes(readPositions: () => Promise<Reading<Position[]>>): Promise<Reading<Stakes>> {
    const { context, account } = this.#job;
    const nowMs = context.clock.nowMs();
    const [around, pass] = await Promise.all([operationsAround(this.#job, nowMs), new Bookkeeper().catchUp(this.#job)]);
    const positions = pass.kind === 'failed' ? pass : await readPositions();
    if (positions.kind === 'failed') return positions;

    const recent = around.filter((one) => isLive(one) || updatedAtMsOf(one) > nowMs - account.venue.settleAfterMs);
    const fills = await this.#fillsBackToOpening(positions.value, recent);
    const histories = positions.value.map((position) => ({ position, history: historyOf(position, fills) }));
    const makers = await this.#read(histories.flatMap(({ history }) => history.fills.map((one) => one.operationId)));
    const ownIds = new Set<Id | undefined>((await this.ownAmong(makers)).map(({ id }) => id));
    const ownRecent = await this.ownAmong(recent);
    const inDoubt = histories.find(
      ({ position, history }) => !reachesOpening(history) && ownRecent.some((one) => this.#mayHaveMade(one, position)),
    );
    if (inDoubt)
      return { kind: 'failed', message: `The venue does not show yet who opened position ${inDoubt.position.id}.` };

    const stakes = histories.map(({ position, history }) => ({
      position,
      share: shareOf(position, history, ({ operationId }) => ownIds.has(operationId)),
    }));
    return { kind: 'read', value: { stakes, operations: await this.ownAmong(around) } };
  }

  /** Newest first. A venue's history can lag, so what `recent` operations have reported counts before it is recorded. */
  async #fillsBackToOpening(positions: Position[], recent: Operation[]): Promise<AttributedFill[]> {
    if (positions.length === 0) return [];
    const reported = recent.toSorted((left, right) => updatedAtMsOf(right) - updatedAtMsOf(left)).flatMap(reportedFill);
    const recorded: Fill[] = [];
    const isEnough = (): boolean =>
      unrecorded(reported, recorded).length === 0 &&
      positions.every((position) => reachesOpening(historyOf(position, recorded)));
    for await (const fill of fillsOf(this.#job.context, this.#job.account.id, { limit: FILLS_PER_PAGE })) {
      if (fill.busted) continue;
      recorded.push(fill);
      if (recorded.length >= MAX_FILLS || (recorded.length % FILLS_PER_PAGE === 0 && isEnough())) break;
    }
    return [...unrecorded(reported, recorded), ...recorded.sort(inVenueOrder).reverse()];
  }

  /** Whether a position that the books cannot explain may be this operation's work. */
  #mayHaveMade(operation: Operation, { id, symbol, side }: Position): boolean {
    if (operation.attemptedAtMs === undefined || operation.progress.state === 'rejected') return false;
    if (!isOrder(operation)) return operation.instruction.kind === 'close';
    const venue = venueOf(this.#job.context, this.#job.account);
    return (
      operation.instruction.terms.side === side &&
      (operation.report?.positionId ?? id) === id &&
      isSameSymbol(venue.positionSymbol?.(venueSymbolOf(operation)) ?? venueSymbolOf(operation), symbol)
    );
  }

  async #read(ids: (Id | undefined)[]): Promise<Operation[]> {
    const reads = [...new Set(ids)].flatMap((id) => (id === undefined ? [] : readOperation(this.#job.context, id)));
    return (await Promise.all(reads)).filter((operation) => operation !== undefined);
  }
}

const hasTicket = ({ report }: Operation, ticket: string): boolean =>
  [report, ...(report?.legs ?? [])].some((order) => order?.venueOrderId === ticket);

/** Whether one of these operations left this order at the venue, as its own or as a leg. */
export const isRowOf = (operations: Operation[], { ref, venueOrderId }: OpenOrder): boolean =>
  operations.some((one) => refOf(one.id) === ref || (isOrder(one) && hasTicket(one, venueOrderId)));

/** What an order or a close has filled, by its own report. */
function reportedFill(operation: Operation): AttributedFill[] {
  const { id: operationId, instruction, report, sentClose } = operation;
  if (isOrder(operation)) return reportedFillsOf([operation]).map((fill) => ({ ...fill, operationId }));
  if (instruction.kind !== 'close' || !instruction.held || !hasFills(report)) return [];
  const { positionId, held } = instruction;
  const quantity = report?.filledQuantity ?? sentClose?.quantity ?? held.quantity;
  const side = held.side === 'buy' ? 'sell' : 'buy';
  return [{ operationId, positionId: sentClose?.positionId ?? positionId, side, quantity }];
}

function unrecorded(reported: AttributedFill[], recorded: Fill[]): AttributedFill[] {
  return reported.flatMap((fill) => {
    const known = recorded.filter(({ operationId, side }) => operationId === fill.operationId && side === fill.side);
    const quantity = subtract(fill.quantity, sum(known.map((one) => one.quantity)));
    return compare(quantity, '0') > 0 ? [{ ...fill, quantity }] : [];
  });
}
