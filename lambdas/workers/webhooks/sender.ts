import { callHook, type Hook } from '../../accounts/hooks/hook.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { SECOND_MS, WEBHOOK_PAUSES_MS, WEBHOOK_TIMEOUT_MS } from '../../platform/timing.ts';
import { eventsAfter, type Located, type Position } from '../feed/feed.ts';
import {
  type Delivery,
  deliveryKey,
  deliveryWrite,
  isFor,
  newDelivery,
  type Progress,
  pendingDeliveries,
} from './delivery.ts';

/** After each failure in a row. One event that the receiver cannot take costs the others no time. */
const PAUSES_MS = [0, 1, 4, 10, 30, 60].map((seconds) => seconds * SECOND_MS);
/** A receiver that takes an event after this many failures has been down, and is then sent all that it has missed. */
const DOWN_AFTER = 5;
/** A receiver that is taking its events gets this many at once, so that a slow one keeps up. */
const AT_ONCE = 8;
const MAX_READ_AHEAD = 1_000;

/** One webhook, as a cursor on the feed. While its receiver fails, it makes one attempt at a time. */
export class WebhookSender {
  hook: Hook;
  progress: Progress;
  readonly #context: Context;
  readonly #orgId: string;
  /** The events that follow `progress.position`, as far as they have been read. */
  #ahead: Located[] = [];
  /** The feed may have more than has been read. */
  #isBehind = true;
  /** Read when the first of them is due. */
  #stored: Map<string, Delivery> | undefined;
  readonly #justStored = new Map<string, Delivery>();

  constructor(context: Context, orgId: string, hook: Hook, progress: Progress) {
    this.#context = context;
    this.#orgId = orgId;
    this.hook = hook;
    this.progress = progress;
  }

  /** When it next has something to try, if it has. */
  get dueAtMs(): number | undefined {
    const { pausedUntilMs, dueAtMs } = this.progress;
    if (this.#isBehind || this.#ahead.length > 0) return pausedUntilMs;
    return dueAtMs === undefined ? undefined : Math.max(dueAtMs, pausedUntilMs);
  }

  /** The watcher has read these events, which follow `after`. That spares a webhook which keeps up a read of its own. */
  offer(after: Position, events: Located[]): void {
    const { number, taken } = this.#readTo();
    const follows = !this.#isBehind && number === after.number && taken === after.taken;
    if (follows && this.#ahead.length < MAX_READ_AHEAD) this.#ahead.push(...events);
    else this.#isBehind = true;
  }

  /** Makes the attempts that are due, while `mayGoOn`. */
  async work(mayGoOn: () => boolean): Promise<void> {
    const { clock } = this.#context;
    while (mayGoOn() && (this.dueAtMs ?? Infinity) <= clock.nowMs()) {
      const count = this.progress.failures > 0 ? 1 : AT_ONCE;
      const due = (await this.#storedDue()).slice(0, count);
      if (due.length > 0) await this.#tryAll(due);
      else await this.#sendNext(count);
    }
  }

  #readTo(): Position {
    return this.#ahead.at(-1)?.position ?? this.progress.position;
  }

  async #storedDue(): Promise<Delivery[]> {
    const nowMs = this.#context.clock.nowMs();
    if ((this.progress.dueAtMs ?? Infinity) > nowMs) return [];
    const stored = [...(await this.#allStored()).values()];
    const due = stored.filter(({ nextAttemptAtMs = 0 }) => nextAttemptAtMs <= nowMs);
    const dueAtMs = stored.reduce((first, { nextAttemptAtMs = 0 }) => Math.min(first, nextAttemptAtMs), Infinity);
    this.progress = { ...this.progress, dueAtMs: stored.length > 0 ? dueAtMs : undefined };
    return due.sort((left, right) => (left.id < right.id ? -1 : 1));
  }

  async #allStored(): Promise<Map<string, Delivery>> {
    if (this.#stored) return this.#stored;
    const pending = await pendingDeliveries(this.#context, this.hook.id);
    this.#stored = new Map([...pending.map((one) => [one.id, one] as const), ...this.#justStored]);
    return this.#stored;
  }

  async #sendNext(count: number): Promise<void> {
    if (this.#ahead.length === 0 && this.#isBehind) await this.#readAhead();
    // The events of one operation go in turn, so that they usually arrive in order.
    const subjects = new Set<unknown>();
    const end = this.#ahead.findIndex(({ event }) => {
      if (!isFor(this.hook, event)) return false;
      const subject = 'operationId' in event.data ? event.data.operationId : event.id;
      return subjects.size >= count || subjects.has(subject) || !subjects.add(subject);
    });
    const next = this.#ahead.slice(0, end < 0 ? undefined : end);
    const wanted = next.filter(({ event }) => isFor(this.hook, event));
    await this.#tryAll(wanted.map((located) => newDelivery(this.#orgId, this.hook.id, located)));
    this.progress = { ...this.progress, position: next.at(-1)?.position ?? this.progress.position };
    this.#ahead.splice(0, next.length);
  }

  async #readAhead(): Promise<void> {
    const events: Located[] = [];
    this.#isBehind = false;
    try {
      for await (const located of eventsAfter(this.#context, this.#orgId, this.progress.position))
        if (events.push(located) >= MAX_READ_AHEAD) break;
    } catch (error) {
      this.#isBehind = true;
      throw error;
    }
    // What the watcher offered meanwhile is read again, if this read did not reach it.
    this.#isBehind ||= events.length >= MAX_READ_AHEAD || this.#ahead.length > 0;
    this.#ahead = events;
  }

  async #tryAll(deliveries: Delivery[]): Promise<void> {
    if (deliveries.length === 0) return;
    const results = await Promise.allSettled(deliveries.map((delivery) => this.#try(delivery)));
    const errors = results.map((result) => {
      if (result.status === 'rejected') throw result.reason;
      return result.value;
    });
    const nowMs = this.#context.clock.nowMs();
    const hasFailed = errors.every(Boolean);
    if (!hasFailed && this.progress.failures >= DOWN_AFTER) await this.#makeAllDue(nowMs);
    const failures = hasFailed ? this.progress.failures + 1 : 0;
    const pauseMs = PAUSES_MS[Math.min(failures, PAUSES_MS.length) - 1] ?? 0;
    this.progress = { ...this.progress, failures, lastError: errors.find(Boolean), pausedUntilMs: nowMs + pauseMs };
  }

  async #makeAllDue(nowMs: number): Promise<void> {
    const stored = await this.#allStored();
    for (const delivery of stored.values()) stored.set(delivery.id, { ...delivery, nextAttemptAtMs: nowMs });
    this.progress = { ...this.progress, dueAtMs: nowMs };
  }

  /** Gives the cause, if it failed. */
  async #try(delivery: Delivery): Promise<string | undefined> {
    const context = this.#context;
    const { id, message, attempts } = delivery;
    const answer = await callHook(context, this.#orgId, this.hook, message, stopAtMs(context, WEBHOOK_TIMEOUT_MS));
    const hasArrived = answer.kind === 'answered' && answer.status >= 200 && answer.status < 300;
    const lastError = answer.kind === 'answered' ? `HTTP ${answer.status}` : answer.cause;
    const pauseMs = hasArrived ? undefined : WEBHOOK_PAUSES_MS[attempts];
    const left = {
      ...delivery,
      attempts: attempts + 1,
      nextAttemptAtMs: pauseMs && context.clock.nowMs() + pauseMs,
      lastError,
    };
    if (!hasArrived) await context.table.write(deliveryWrite(context, left));
    else if (delivery.nextAttemptAtMs !== undefined)
      await context.table.write({ action: 'delete', key: deliveryKey(id) });

    for (const known of [this.#stored, this.#justStored])
      left.nextAttemptAtMs ? known?.set(id, left) : known?.delete(id);
    if (left.nextAttemptAtMs)
      this.progress = { ...this.progress, dueAtMs: Math.min(this.progress.dueAtMs ?? Infinity, left.nextAttemptAtMs) };
    else if (!hasArrived) {
      context.log.error('webhook given up', { hookId: this.hook.id, eventId: message.id, cause: lastError });
      context.measure('WebhookFailures');
    }
    return hasArrived ? undefined : lastError;
  }
}
