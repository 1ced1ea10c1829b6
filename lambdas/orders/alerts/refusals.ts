import type { Attribution } from '../../domain/attribution.ts';
import type { Batch } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { ALERT_REFUSED } from '../../domain/events.ts';
import { auditWrites } from '../../idempotency/audit-event.ts';
import { digest } from '../../platform/digest.ts';
import { newToken } from '../../platform/ids.ts';
import { ANNOUNCE, layout, TTL_ATTRIBUTE } from '../../platform/layout.ts';
import type { Refusal } from '../../platform/refusal.ts';
import { excerpt } from '../../platform/text.ts';
import { MINUTE_MS, SECOND_MS, TTL_SLACK_MS } from '../../platform/timing.ts';
import type { AlertRefusalView } from '../views/schemas.ts';

/** TradingView shows its user no answer, so a refused alert goes to the audit log and the feed. */

/** For one alert key on one account. An alert that fires on every tick must not bury the rest of the log. */
const MAX_RECORDED_PER_MINUTE = 10;
const MAX_DETAIL_CHARACTERS = 1_000;

/** One alert key's latest recorded refusal on one account. The stream passes each write of it to the feed. Stored format. */
export interface AlertRefusal {
  orgId: string;
  /** New with each write, which is conditional on the one before. */
  token: string;
  view: AlertRefusalView;
  /** The refusals of the last minute that were recorded. */
  recent: { digest: string; atMs: number }[];
}

export interface RefusedAlert {
  accountId: string;
  /** The body, with its key masked. It only tells a repeat from a new alert, and is not stored. */
  message: string;
  /** Absent if the body could not be read that far. */
  alertId?: string;
  refusal: Refusal;
}

/** For an alert's `close` that was accepted and then failed with no leg, and so with no event to tell of it. */
export async function recordFailedClose(context: Context, batch: Batch, refusal: Refusal): Promise<void> {
  const { id, orgId, by, plan, firedAtMs, accountIds } = batch;
  if (firedAtMs === undefined || plan.length > 0) return;
  await recordRefusal(context, orgId, by, {
    accountId: accountIds[0] as string,
    message: id,
    alertId: by.reason,
    refusal,
  });
}

/** Records nothing for a repeat, or past the limit. The caller must hold a valid alert key. */
export async function recordRefusal(
  context: Context,
  orgId: string,
  attribution: Attribution,
  { accountId, message, alertId, refusal: { code, detail } }: RefusedAlert,
): Promise<void> {
  const { credentialId = '' } = attribution;
  const key = layout.alertRefusal(accountId, credentialId);
  const own = digest(`${code} ${message}`).slice(0, 12);
  const details = { accountId, alertId, code, detail: excerpt(detail, MAX_DETAIL_CHARACTERS) };
  let last = await context.table.get<AlertRefusal>(key);
  // Each lost race is another refusal recorded, so this many of them reach the limit.
  for (let races = 0; races < MAX_RECORDED_PER_MINUTE; races++) {
    const nowMs = context.clock.nowMs();
    const recent = last?.recent.filter(({ atMs }) => atMs > nowMs - MINUTE_MS) ?? [];
    if (recent.length >= MAX_RECORDED_PER_MINUTE || recent.some((one) => one.digest === own)) return;

    const next: AlertRefusal = {
      orgId,
      token: newToken(context.random),
      view: { ...details, key_id: credentialId },
      recent: [...recent, { digest: own, atMs: nowMs }],
    };
    const marks = {
      [ANNOUNCE.attribute]: ALERT_REFUSED,
      [ANNOUNCE.time]: nowMs,
      [TTL_ATTRIBUTE]: Math.ceil((nowMs + TTL_SLACK_MS) / SECOND_MS),
    };
    const result = await context.table.write<AlertRefusal>(
      { action: 'put', key, item: { ...next, ...marks }, if: last ? { token: last.token } : 'absent' },
      ...auditWrites(context, orgId, attribution, { type: ALERT_REFUSED, details, outcome: 'refused' }),
    );
    if (result.written) return;
    last = result.current;
  }
}
