import { createHmac } from 'node:crypto';
import type { Context } from '../../domain/context.ts';
import type { EventType } from '../../domain/events.ts';
import type { HttpResult } from '../../platform/http-exchange.ts';
import { SECOND_MS } from '../../platform/timing.ts';

/** An address of the user's that Orderonce calls: a pre-trade hook, or a webhook. Stored format. */
export interface Hook {
  id: string;
  name?: string;
  url: string;
  /** Every account, when absent. */
  accountIds?: string[];
  /** The events that a webhook is sent. Read it through `hears`. */
  types?: EventType[];
  sealedSecret: string;
  createdAtMs: number;
}

export const hookBinding = (orgId: string, { id, url }: Pick<Hook, 'id' | 'url'>): string =>
  JSON.stringify([orgId, id, url]);

export const hooksFor = (hooks: Hook[] | undefined, accountId: string): Hook[] =>
  (hooks ?? []).filter(({ accountIds }) => accountIds?.includes(accountId) ?? true);

/** A webhook with no `types` is from before there were events about executions and alerts, and would not expect them. */
export const hears = ({ types }: Pick<Hook, 'types'>, type: EventType): boolean =>
  types?.includes(type) ?? !/^(execution|alert)\./.test(type);

export interface Message {
  id: string;
  body: string;
}

/** One POST, signed as Standard Webhooks specifies. */
export function callHook(
  context: Context,
  orgId: string,
  hook: Hook,
  { id, body }: Message,
  untilMs: number,
): Promise<HttpResult> {
  const { clock, keyring, transport } = context;
  const timestamp = String(Math.floor(clock.nowMs() / SECOND_MS));
  const key = Buffer.from(keyring.open(hook.sealedSecret, hookBinding(orgId, hook)).replace('whsec_', ''), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  return transport({ method: 'POST', url: hook.url, headers, body, timeoutMs: untilMs - clock.nowMs() });
}
