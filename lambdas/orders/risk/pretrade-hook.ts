import { callHook, type Hook } from '../../accounts/hooks/hook.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { isoTime } from '../../platform/clock.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { HOOK_TIMEOUT_MS } from '../../platform/timing.ts';
import { isRow, readJson, text } from '../../venues/fields.ts';

/** Only a 2xx that says `"allow": true` lets the order through. */
export async function consult(context: Context, orgId: string, hook: Hook, data: object): Promise<Refusal | undefined> {
  const body = JSON.stringify({ type: 'order.proposed', timestamp: isoTime(context.clock.nowMs()), data });
  const message = { id: `msg_${context.random(20)}`, body };
  const answer = await callHook(context, orgId, hook, message, stopAtMs(context, HOOK_TIMEOUT_MS));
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
