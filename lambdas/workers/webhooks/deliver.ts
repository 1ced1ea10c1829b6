import { callHook, type Hook } from '../../accounts/hooks/hook.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import type { Id } from '../../domain/id.ts';
import { WEBHOOK_PAUSES_MS, WEBHOOK_TIMEOUT_MS } from '../../platform/timing.ts';
import { type Delivery, deliveryKey, deliveryWrite } from './delivery.ts';

/** Tries once. Gives the delivery as it then stands, or nothing if it has arrived. */
export async function attempt(context: Context, hook: Hook, delivery: Delivery): Promise<Delivery | undefined> {
  const { orgId, message, attempts } = delivery;
  const answer = await callHook(context, orgId, hook, message, stopAtMs(context, WEBHOOK_TIMEOUT_MS));
  if (answer.kind === 'answered' && answer.status >= 200 && answer.status < 300) return undefined;
  const pauseMs = WEBHOOK_PAUSES_MS[attempts];
  return {
    ...delivery,
    attempts: attempts + 1,
    nextAttemptAtMs: pauseMs && context.clock.nowMs() + pauseMs,
    lastError: answer.kind === 'answered' ? `HTTP ${answer.status}` : answer.cause,
  };
}

/** Tries a stored delivery if it is due. Gives the time of its next attempt, if it is to have one. */
export async function redeliver(context: Context, id: Id): Promise<number | undefined> {
  const { table, clock, log, measure } = context;
  const delivery = await table.get<Delivery>(deliveryKey(id));
  if (delivery?.nextAttemptAtMs === undefined || clock.nowMs() < delivery.nextAttemptAtMs)
    return delivery?.nextAttemptAtMs;

  const hook = (await readOrganisation(context, delivery.orgId)).webhooks?.find((one) => one.id === delivery.hookId);
  const left = hook && (await attempt(context, hook, delivery));
  await table.write(
    left ? deliveryWrite(context, left, delivery.attempts) : { action: 'delete', key: deliveryKey(id) },
  );
  if (left && left.nextAttemptAtMs === undefined) {
    log.error('webhook given up', { hookId: left.hookId, eventId: left.message.id, cause: left.lastError });
    measure('WebhookFailures');
  }
  return left?.nextAttemptAtMs;
}
