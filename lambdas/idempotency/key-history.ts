import type { Context } from '../domain/context.ts';
import type { CompletedKey, KeyHistory } from './key-record.ts';
import { RECOVERED } from './recovered-key.ts';

/** About 13 KB. At the default retention and guard period, a key has 31 at the most. */
const MAX_EARLIER_USES = 100;

export const isGuarded = ({ clock, settings }: Context, expiredAtMs: number): boolean =>
  clock.nowMs() < expiredAtMs + settings.expiredKeyGuardMs;

/** Every use of an expired key that is still in its guard period, the latest included. */
export function historyOf(context: Context, latest: CompletedKey, expiredAtMs: number): KeyHistory {
  const { fingerprint, pointer, earlier = [] } = latest;
  const uses = [{ fingerprint, pointer, expiredAtMs }, ...earlier.filter((use) => use.fingerprint !== fingerprint)];
  // A restore lost the fingerprint of a recovered key.
  const unlistedAtMs =
    latest.owner === RECOVERED ? expiredAtMs : (uses[MAX_EARLIER_USES]?.expiredAtMs ?? latest.unlistedAtMs);
  return {
    earlier: uses.slice(0, MAX_EARLIER_USES).filter((use) => isGuarded(context, use.expiredAtMs)),
    unlistedAtMs: unlistedAtMs !== undefined && isGuarded(context, unlistedAtMs) ? unlistedAtMs : undefined,
  };
}

/** The guard's finding: this very request was made before and led to `pointer`, or it may have been. */
export type Repeat = { kind: 'known'; pointer: string } | { kind: 'possible' };

export function repeatIn(history: KeyHistory, fingerprint: string, latest: CompletedKey): Repeat | undefined {
  const use = history.earlier?.find((one) => one.fingerprint === fingerprint);
  if (use) return { kind: 'known', pointer: use.pointer };
  // While a recovered key is the latest, what the venue showed of its request is there to compare with.
  return history.unlistedAtMs !== undefined && latest.owner !== RECOVERED ? { kind: 'possible' } : undefined;
}
