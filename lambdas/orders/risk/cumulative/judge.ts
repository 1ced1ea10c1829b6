import type { Commitment } from '../../../domain/commitment.ts';
import { worstCase } from '../../../domain/exposure.ts';
import { compare, type Decimal, greatest, least, subtract, sum } from '../../../platform/decimal.ts';
import { type Refusal, refuse } from '../../../platform/refusal.ts';
import { isReached, lossUse } from './daily-loss.ts';
import type { Demand } from './demand.ts';
import type { CumulativeUse, Holder } from './holder.ts';
import { SLOT_MS } from './order-rate.ts';
import { tallyName } from './positions.ts';
import type { Tally } from './reservations.ts';
import { type AccountUsage, positionLimitOf, type Usage } from './usage.ts';

/**
 * When a request is accepted, all that is queued counts against it. When a queued operation is about to go, only what has
 * gone before it counts, so that a limit which has been lowered still lets the first in the queue go.
 */
export type Moment = 'acceptance' | 'send';

/** What the demands that pass add to a tally, and how much more would still fit. With no `room`, there is no bound. */
export interface Claim {
  tally: Tally;
  amount: Decimal;
  room?: Decimal;
}

/** What a demand would make of the position on its own side, at worst. */
interface Outlook {
  tally: Tally;
  used: Decimal;
  /** Absent for an order by notional. */
  amount?: Decimal;
  /** What the order that it replaces or amends counts for already. `used` leaves this out. */
  superseded: Decimal;
}

/** Judges demands one after another, each with those that passed before it. It is pure. */
export class Judge {
  readonly #usage: Usage;
  readonly #moment: Moment;
  readonly #nowMs: number;
  readonly #claims = new Map<Tally, Claim>();

  constructor(usage: Usage, moment: Moment, nowMs: number) {
    this.#usage = usage;
    this.#moment = moment;
    this.#nowMs = nowMs;
  }

  get claims(): Claim[] {
    return [...this.#claims.values()];
  }

  judge(demand: Demand): Refusal | undefined {
    const usage = this.#usage.accounts.get(demand.account.id) as AccountUsage;
    const outlook = this.#outlookOf(demand, usage);
    const after = outlook?.amount === undefined ? undefined : sum([outlook.used, outlook.amount]);
    const lessens = after !== undefined && compare(after, '0') <= 0;
    const refusals = (check: (holder: Holder) => Refusal | undefined): Refusal | undefined =>
      demand.holders.map(check).find(Boolean);

    const overPosition = refusals((holder) => positionRefusal(demand, usage, holder, outlook));
    const overLoss = refusals((holder) => lossRefusal(usage, holder));
    const overRate = demand.order && refusals((holder) => this.#rateRefusal(holder));
    const refusal = lessens ? undefined : (overPosition ?? overLoss ?? overRate);
    if (refusal) return refusal;

    const limits = demand.raisesQuantity ? demand.holders.map((one) => positionLimitOf(usage, one, demand.symbol)) : [];
    const bounds = [...limits, overLoss || overRate ? '0' : undefined].filter((bound) => bound !== undefined);
    if (outlook?.amount && after) {
      const growth = greatest('0', subtract(outlook.amount, outlook.superseded));
      this.#claim(outlook.tally, growth, roomUnder(bounds, after));
    }
    if (demand.order) for (const holder of demand.holders) this.#claimSlot(holder, Boolean(overRate));
    return undefined;
  }

  #outlookOf({ symbol, side, quantity, supersedes }: Demand, { positions }: AccountUsage): Outlook | undefined {
    if (!positions || 'code' in positions) return undefined;
    const tally = positions.tallies.get(tallyName(side, symbol)) as Tally;
    const exposure = positions.exposures.get(symbol);
    const counts = ({ open, queued }: Commitment): Decimal => (this.#moment === 'send' ? open : sum([open, queued]));
    const old = exposure?.commitments.find(({ id }) => id === supersedes);
    const superseded = old ? counts(old) : '0';
    const used = sum([exposure ? worstCase(exposure, side, counts) : '0', this.#claimed(tally)]);
    return {
      tally,
      used: subtract(used, superseded),
      amount: quantity && greatest('0', subtract(quantity, old?.filled ?? '0')),
      superseded,
    };
  }

  /** The slots that are taken, by when each comes free. */
  #slotsOf({ id }: Holder): { tally: Tally; freeAtMs: number[] } | undefined {
    const rate = this.#usage.rates.get(id);
    if (!rate) return undefined;
    const taken = rate.slots.filter(({ isQueued }) => !isQueued || this.#moment === 'acceptance');
    const claimed = Array.from({ length: Number(this.#claimed(rate.tally)) }, () => this.#nowMs + SLOT_MS);
    return { tally: rate.tally, freeAtMs: [...taken.map(({ freeAtMs }) => freeAtMs), ...claimed] };
  }

  #rateRefusal(holder: Holder): Refusal | undefined {
    const { maxOrdersPerMinute: limit = Infinity } = holder.limits;
    const slots = this.#slotsOf(holder);
    if (!slots || slots.freeAtMs.length < limit) return undefined;
    const used = slots.freeAtMs.length;
    const use = { name: 'maxOrdersPerMinute', scope: holder.scope, value: String(limit), used: String(used) } as const;
    // No wait would help, so this is not a 429.
    if (Number(this.#claimed(slots.tally)) >= limit)
      return refuse('limit_exceeded', `${stating(use)}, and this batch has more orders than that.`, { limit: use });
    const refusal = refuse('rate_limited', `${stating(use)}, and the last minute has ${used}.`, {
      limit: use,
    });
    return { ...refusal, retryAfterMs: (slots.freeAtMs[used - limit] ?? 0) - this.#nowMs };
  }

  #claimSlot(holder: Holder, isExempt: boolean): void {
    const slots = this.#slotsOf(holder);
    const room = (holder.limits.maxOrdersPerMinute ?? 0) - (slots?.freeAtMs.length ?? 0) - 1;
    if (slots) this.#claim(slots.tally, '1', isExempt ? undefined : String(room));
  }

  #claimed(tally: Tally): Decimal {
    return this.#claims.get(tally)?.amount ?? '0';
  }

  #claim(tally: Tally, amount: Decimal, room: Decimal | undefined): void {
    const earlier = this.#claims.get(tally)?.room;
    const total = sum([this.#claimed(tally), amount]);
    this.#claims.set(tally, { tally, amount: total, room: room === undefined ? earlier : least(room, earlier) });
  }
}

const roomUnder = ([first, ...others]: Decimal[], position: Decimal): Decimal | undefined =>
  first && subtract(least(first, ...others), position);

const ownerOf = (scope: Holder['scope']): string => (scope === 'key' ? "This key's" : "The account's");

const stating = ({ name, scope, symbol, value }: CumulativeUse): string =>
  `${ownerOf(scope)} ${name} is ${value}${symbol ? ` in ${symbol}` : ''}`;

/** A limit that cannot be evaluated refuses. */
export const unevaluated = ({ scope }: Holder, name: CumulativeUse['name'], cause: Refusal): Refusal => ({
  ...cause,
  detail: `${ownerOf(scope)} ${name} could not be checked. ${cause.detail}`,
});

function positionRefusal(
  { symbol, side, raisesQuantity }: Demand,
  usage: AccountUsage,
  holder: Holder,
  outlook: Outlook | undefined,
): Refusal | undefined {
  const value = positionLimitOf(usage, holder, symbol);
  if (value === undefined || !raisesQuantity) return undefined;
  if (!outlook) return unevaluated(holder, 'maxPosition', usage.positions as Refusal);
  const { used, amount } = outlook;
  const after = amount && sum([used, amount]);
  if (after && compare(after, value) <= 0) return undefined;
  const use = { name: 'maxPosition', scope: holder.scope, symbol, value, used: greatest('0', used) } as const;
  const cause = after
    ? `up to ${use.used} is held or on other orders. This order could make the position ${after} ${side === 'buy' ? 'long' : 'short'}`
    : 'an order by notional cannot be held to a quantity';
  return refuse('limit_exceeded', `${stating(use)}, and ${cause}.`, { limit: use });
}

function lossRefusal({ losses }: AccountUsage, holder: Holder): Refusal | undefined {
  const daily = losses.get(holder.id);
  if (daily && 'code' in daily) return unevaluated(holder, 'maxDailyLoss', daily);
  if (!daily || !isReached(holder, daily.loss)) return undefined;
  const use = lossUse(holder, daily);
  const detail = `${stating(use)}, and today's loss has reached ${daily.loss}. Until midnight UTC, only what lessens exposure goes. A close always does.`;
  return refuse('limit_exceeded', detail, { limit: use });
}
