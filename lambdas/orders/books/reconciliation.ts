import { venueOf } from '../../accounts/connection.ts';
import { type Fill, heldSymbol, isExternal, NO_TOTAL, signed, withFills } from '../../domain/fill.ts';
import { carriesRef, isOrder, isSettled, type Operation, venueSymbolOf } from '../../domain/operation.ts';
import type { Balance, Position, Reading } from '../../domain/venue.ts';
import { compare, type Decimal, subtract, sum } from '../../platform/decimal.ts';
import { collect } from '../../platform/table.ts';
import { SECOND_MS } from '../../platform/timing.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { openOperations } from '../store/list-operations.ts';
import { fillsOf, readBooks } from './fill-store.ts';
import { Bookkeeper } from './record-fills.ts';

/** One symbol. Each quantity is above zero if long. */
export interface SymbolLine {
  symbol: string;
  recorded: Decimal;
  venue: Decimal;
  difference: Decimal;
  opening: Decimal;
  external: Decimal;
  feesInKind: Decimal;
  unexplained: Decimal;
  externalFills: Fill[];
  unknowns: Operation[];
}

export interface Reconciliation {
  sinceMs: number;
  checkedAtMs: number;
  lines: SymbolLine[];
  balance: Balance;
}

/** How many of the latest fills are searched for outside trades to show. The totals count them all. */
const MAX_SEARCHED = 1_000;
const MAX_SHOWN = 20;
/** A fill can show in the positions before it shows in history, or the other way round. A real difference stays. */
const PAUSES_MS = [0, SECOND_MS, 2 * SECOND_MS];

/** Holds an account's books against its venue's positions. */
export async function reconcileBooks(job: Job): Promise<Reading<Reconciliation>> {
  const { context, account } = job;
  const bookkeeper = new Bookkeeper();
  let reading: Reading<Omit<Reconciliation, 'balance'>> = { kind: 'failed', message: '' };
  for (const [index, pauseMs] of PAUSES_MS.entries()) {
    if (pauseMs > 0) await context.clock.sleep(pauseMs);
    // The difference may be a correction, or a fill that showed late.
    if (index === 1) await bookkeeper.review(job);
    reading = await compareOnce(job, bookkeeper);
    if (reading.kind === 'failed') return reading;
    if (reading.value.lines.every(({ unexplained }) => unexplained === '0')) break;
  }
  const balance = await venueOf(context, account).balance(lookUntilMs(job));
  if (balance.kind === 'failed') return balance;
  return reading.kind === 'read' ? { kind: 'read', value: { ...reading.value, balance: balance.value } } : reading;
}

async function compareOnce(job: Job, bookkeeper: Bookkeeper): Promise<Reading<Omit<Reconciliation, 'balance'>>> {
  const { context, account } = job;
  const [venue, checkedAtMs] = [venueOf(context, account), context.clock.nowMs()];
  const [positions, pass] = await Promise.all([venue.positions(lookUntilMs(job), true), bookkeeper.catchUp(job)]);
  if (positions.kind === 'failed') return positions;
  if (pass.kind === 'failed') return pass;
  const books = await readBooks(context, account.id);
  if (!books) throw new Error(`The books of ${account.id} were opened, but are not stored`);

  const [untotalled, latest, open] = await Promise.all([
    collect(fillsOf(context, account.id, { fromMs: books.totalledToMs })),
    collect(fillsOf(context, account.id, {}), MAX_SEARCHED),
    openOperations(context, account.id),
  ]);
  const totals = new Map(Object.entries(withFills(venue, books.totals, untotalled)));
  const opening = new Map(Object.entries(books.opening));
  const held = (name: string | undefined): string => heldSymbol(venue, name);
  const unknowns = open.filter((one) => carriesRef(one) && !isSettled(one) && one.progress.state !== 'queued');
  const positionOf = ({ instruction }: Operation): Pick<Position, 'symbol'> | Fill | undefined =>
    instruction.kind === 'close'
      ? (positions.value.find(({ id }) => id === instruction.positionId) ??
        latest.find(({ positionId }) => positionId === instruction.positionId))
      : undefined;
  const symbolOf = (one: Operation): string => held(isOrder(one) ? venueSymbolOf(one) : positionOf(one)?.symbol);

  const symbols = new Set([
    ...totals.keys(),
    ...opening.keys(),
    ...positions.value.map(({ symbol }) => held(symbol)),
    ...unknowns.map(symbolOf),
  ]);
  const lines = [...symbols]
    .filter(Boolean)
    .sort()
    .map((symbol): SymbolLine => {
      const { recorded, external, maxFees } = totals.get(symbol) ?? NO_TOTAL;
      const atVenue = sum(positions.value.filter((one) => held(one.symbol) === symbol).map(signed));
      const [difference, before] = [subtract(atVenue, recorded), opening.get(symbol) ?? '0'];
      const rest = subtract(difference, sum([before, external]));
      const feesInKind = within(rest, subtract('0', maxFees), '0');
      const own = unknowns.filter((one) => symbolOf(one) === symbol);
      const [least, most] = reachOf(own, subtract(rest, feesInKind));
      return {
        symbol,
        recorded,
        venue: atVenue,
        difference,
        opening: before,
        external,
        feesInKind,
        unexplained: subtract(subtract(rest, feesInKind), within(subtract(rest, feesInKind), least, most)),
        externalFills: latest.filter((fill) => isExternal(fill) && held(fill.symbol) === symbol).slice(0, MAX_SHOWN),
        unknowns: own,
      };
    });
  return { kind: 'read', value: { sinceMs: Math.max(books.fromMs, account.createdAtMs), checkedAtMs, lines } };
}

const within = (value: Decimal, least: Decimal, most: Decimal): Decimal =>
  compare(value, least) < 0 ? least : compare(value, most) > 0 ? most : value;

/** The least and the most that these unknowns may have done to a position. One with no stated size may explain `any`. */
function reachOf(unknowns: Operation[], any: Decimal): [Decimal, Decimal] {
  const size = any.replace('-', '');
  const changes = unknowns.map((operation): Decimal => {
    const { instruction } = operation;
    if (isOrder(operation))
      return signed({ ...operation.instruction.terms, quantity: operation.instruction.terms.quantity ?? size });
    if (instruction.kind !== 'close' || !instruction.held) return any;
    return subtract('0', signed({ ...instruction.held, quantity: instruction.quantity ?? instruction.held.quantity }));
  });
  return [
    sum(changes.filter((change) => change.startsWith('-'))),
    sum(changes.filter((change) => !change.startsWith('-'))),
  ];
}
