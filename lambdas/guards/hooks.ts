import { createHmac } from 'node:crypto';
import { isoTime } from '../core/clock.ts';
import { type Context, stopAtMs } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { HOOK_TIMEOUT_MS, SECOND_MS } from '../core/timing.ts';
import { isRow, readJson, text } from '../venues/fields.ts';

/** An address that allows or refuses each order before it is committed. Stored format. */
export interface Hook {
  id: string;
  name?: string;
  url: string;
  /** Every account, when absent. */
  accountIds?: string[];
  sealedSecret: string;
  createdAtMs: number;
}

export const hookBinding = (orgId: string, { id, url }: Pick<Hook, 'id' | 'url'>): string =>
  JSON.stringify([orgId, id, url]);

export const hooksFor = (hooks: Hook[] | undefined, accountId: string): Hook[] =>
  (hooks ?? []).filter(({ accountIds }) => accountIds?.includes(accountId) ?? true);

/** Only a 2xx that says `"allow": true` lets the order through. */
export async function consult(context: Context, orgId: string, hook: Hook, data: object): Promise<Refusal | undefined> {
  const { clock, keyring, random, transport } = context;
  const nowMs = clock.nowMs();
  const body = JSON.stringify({ type: 'order.proposed', timestamp: isoTime(nowMs), data });

  // As Standard Webhooks signs.
  const [id, timestamp] = [`msg_${random(20)}`, String(Math.floor(nowMs / SECOND_MS))];
  const key = Buffer.from(keyring.open(hook.sealedSecret, hookBinding(orgId, hook)).replace('whsec_', ''), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };

  const answer = await transport({
    method: 'POST',
    url: hook.url,
    headers,
    body,
    timeoutMs: stopAtMs(context, HOOK_TIMEOUT_MS) - nowMs,
  });
  const verdict = answer.kind === 'answered' && answer.status < 300 ? readJson(answer.body) : undefined;
  const facts = { hookId: hook.id };
  if (isRow(verdict) && verdict.allow === true) return undefined;
  if (isRow(verdict) && verdict.allow === false) {
    return refuse(
      'pretrade_hook_refused',
      `The pre-trade hook refused the order. ${text(verdict.reason) ?? ''}`.trim(),
      facts,
    );
  }
  const cause = answer.kind === 'answered' ? `HTTP ${answer.status}, with no "allow"` : answer.cause;
  return refuse(
    'pretrade_hook_failed',
    `The pre-trade hook gave no verdict (${cause}), so the order was refused.`,
    facts,
  );
}
