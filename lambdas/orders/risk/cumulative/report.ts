import { worstCase } from '../../../domain/exposure.ts';
import { SIDES } from '../../../domain/terms.ts';
import { greatest, sum } from '../../../platform/decimal.ts';
import type { Refusal } from '../../../platform/refusal.ts';
import type { Job } from '../../send/job.ts';
import { lossUse } from './daily-loss.ts';
import type { CumulativeUse, Holder } from './holder.ts';
import { unevaluated } from './judge.ts';
import { type Positions, readPositions, recount } from './positions.ts';
import { type AccountUsage, positionLimitOf, readAccountUsage, readRates } from './usage.ts';

/** Each of these holders' limits beside its use, as an order that came now would find it. */
export async function reportUse(job: Job, holders: Holder[]): Promise<CumulativeUse[] | Refusal> {
  const limited = holders.find(({ limits }) => limits.maxPosition !== undefined);
  const [rates, usage, positions] = await Promise.all([
    readRates(job.context, holders),
    readAccountUsage(job, holders),
    limited && readPositions(job, []).then(async (first) => ('code' in first ? first : recount(job, first))),
  ]);
  if (positions && 'code' in positions) return unevaluated(limited as Holder, 'maxPosition', positions);

  const uses: CumulativeUse[] = [];
  for (const holder of holders) {
    const { scope, id, limits } = holder;
    const [rate, daily] = [rates.get(id), usage.losses.get(id)];
    if (daily && 'code' in daily) return unevaluated(holder, 'maxDailyLoss', daily);
    if (positions) uses.push(...positionUses(holder, usage, positions));
    if (rate) {
      const [value, used] = [String(limits.maxOrdersPerMinute), String(rate.slots.length)];
      uses.push({ name: 'maxOrdersPerMinute', scope, value, used });
    }
    if (daily) uses.push(lossUse(holder, daily));
  }
  return uses;
}

/** One for each symbol that is listed or in use. A limit on all symbols has one without a symbol while none is in use. */
function positionUses(holder: Holder, usage: AccountUsage, { exposures }: Positions): CumulativeUse[] {
  const { scope, id, limits } = holder;
  const listed = usage.listedLimits.get(id) ?? new Map();
  const uses = [...new Set([...listed.keys(), ...exposures.keys()])].sort().flatMap((symbol): CumulativeUse[] => {
    const [value, exposure] = [positionLimitOf(usage, holder, symbol), exposures.get(symbol)];
    const sides = SIDES.map((side) => exposure && worstCase(exposure, side, ({ open, queued }) => sum([open, queued])));
    const used = greatest('0', ...sides);
    return value && (used !== '0' || listed.has(symbol)) ? [{ name: 'maxPosition', scope, symbol, value, used }] : [];
  });
  return uses.length === 0 && typeof limits.maxPosition === 'string'
    ? [{ name: 'maxPosition', scope, value: limits.maxPosition, used: '0' }]
    : uses;
}
