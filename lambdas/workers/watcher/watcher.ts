import { listAccounts } from '../../accounts/account.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import type { Context } from '../../domain/context.ts';
import { accountIdOf, type Id, idIn } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import { readOperation } from '../../orders/store/operation-store.ts';
import type { OperationView } from '../../orders/views/schemas.ts';
import { layout, OPEN_INDEX } from '../../platform/layout.ts';
import { collect } from '../../platform/table.ts';
import { CLOCK_SKEW_MS, INDEX_LAG_MS, MINUTE_MS, SECOND_MS, WATCHER_LEASE_MS } from '../../platform/timing.ts';
import { eventsAfter, type FeedEvent, hasPosition, type Located, type Position, positionAt } from '../feed/feed.ts';
import { WebhookSender } from '../webhooks/sender.ts';
import { AccountWatch, type Host } from './account-watch.ts';
import { type Lease, storeLease, takeLease } from './lease.ts';

/**
 * The watcher of one organisation. It follows the feed to learn of orders, listens to or polls their venues, and sends
 * the feed on to webhooks. It never trades. It is a plain function, so anything that can reach the table could run it.
 */
export async function watch(context: Context, orgId: string): Promise<void> {
  const lease = await takeLease(context, orgId);
  if (!lease) return;
  const watcher = new Watcher(context, orgId, lease);
  try {
    while (await watcher.step()) await context.clock.sleep(watcher.pauseMs);
  } finally {
    await watcher.stop();
  }
}

/** Between two reads of the feed: while a webhook awaits what the watcher has just stored, usually, and in a lull. */
const [QUICK_MS, USUAL_MS, SLOW_MS] = [100, 500, SECOND_MS];
const QUICK_FOR_MS = 2 * SECOND_MS;
const LULL_AFTER_MS = MINUTE_MS;
const RENEW_EVERY_MS = WATCHER_LEASE_MS / 3;
/** A webhook whose next attempt is further off than this is left to a later watcher. */
const STAY_FOR_MS = 35 * SECOND_MS;
const MAX_EVENTS_AT_ONCE = 2_000;

export class Watcher implements Host {
  readonly #context: Context;
  readonly #orgId: string;
  readonly #accounts = new Map<string, AccountWatch>();
  readonly #senders = new Map<string, WebhookSender>();
  readonly #sending = new Set<string>();
  readonly #running = new Set<Promise<void>>();
  /** The operations in the index that were read and need no following. */
  #ignored = new Set<Id>();
  #lease: Lease;
  #isOver = false;
  #position: Position | undefined;
  #syncAtMs = 0;
  #wokenAtMs: number;
  #lastEventAtMs = 0;

  constructor(context: Context, orgId: string, lease: Lease) {
    [this.#context, this.#orgId, this.#lease] = [context, orgId, lease];
    this.#wokenAtMs = context.clock.nowMs();
  }

  get pauseMs(): number {
    const nowMs = this.#context.clock.nowMs();
    if (this.#senders.size > 0 && nowMs < this.#wokenAtMs + QUICK_FOR_MS) return QUICK_MS;
    return nowMs < Math.max(this.#wokenAtMs, this.#lastEventAtMs) + LULL_AFTER_MS ? USUAL_MS : SLOW_MS;
  }

  wake(): void {
    this.#wokenAtMs = this.#context.clock.nowMs();
  }

  /** One piece of work that fails is tried again in its own time, and holds up no other. */
  start(work: () => Promise<unknown>): Promise<void> {
    if (this.#isOver) return Promise.resolve();
    const running: Promise<void> = work()
      .catch((error: unknown) => this.#context.log.error('watcher task failed', { error }))
      .then(() => void this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  /** Settles when no work is under way. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  /** Reads the feed, and starts whatever is due. False once this watcher is to end. */
  async step(): Promise<boolean> {
    const { clock, log } = this.#context;
    const startMs = clock.nowMs();
    try {
      // After a freeze, another watcher may have taken over.
      if (startMs >= this.#lease.untilMs + CLOCK_SKEW_MS && !(await this.#store(startMs + WATCHER_LEASE_MS)))
        return false;
      await this.#readFeed();
      if (startMs >= this.#syncAtMs) await this.#sync();
      if (startMs >= this.#lease.endsAtMs) return false;
      if (!this.#hasWork()) return startMs < this.#lease.untilMs;
      const isRenewalDue = startMs >= this.#lease.untilMs - WATCHER_LEASE_MS + RENEW_EVERY_MS;
      if (isRenewalDue && !(await this.#store(startMs + WATCHER_LEASE_MS))) return false;
    } catch (error) {
      log.error('watcher step failed', { error });
      if (clock.nowMs() >= this.#lease.untilMs) return false;
    }
    for (const account of this.#accounts.values()) account.step();
    for (const sender of this.#senders.values()) this.#send(sender);
    return true;
  }

  /** Lambda freezes a function that has returned, so nothing may be left running. */
  async stop(): Promise<void> {
    this.#isOver = true;
    await this.idle();
    for (const account of this.#accounts.values()) account.stop();
    if (this.#position) await this.#store(0);
  }

  #hasWork(): boolean {
    const stayUntilMs = this.#context.clock.nowMs() + STAY_FOR_MS;
    return [...this.#accounts.values()].some(({ hasWork }) => hasWork) || (this.#wakeAtMs() ?? Infinity) < stayUntilMs;
  }

  #wakeAtMs(): number | undefined {
    const times = [...this.#senders.values()].flatMap(({ dueAtMs }) => dueAtMs ?? []);
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  async #store(untilMs: number): Promise<boolean> {
    const webhooks = Object.fromEntries([...this.#senders].map(([id, { progress }]) => [id, progress]));
    // Until the webhooks have been read, the last watcher's checkpoint stands.
    const checkpoint = this.#syncAtMs > 0 && { position: this.#position, webhooks, wakeAtMs: this.#wakeAtMs() };
    const lease = { ...this.#lease, ...checkpoint, untilMs };
    if (!(await storeLease(this.#context, this.#orgId, lease))) return false;
    this.#lease = lease;
    return true;
  }

  #send(sender: WebhookSender): void {
    const { clock } = this.#context;
    const { id } = sender.hook;
    if (this.#sending.has(id) || (sender.dueAtMs ?? Infinity) > clock.nowMs()) return;
    this.#sending.add(id);
    const { failures } = sender.progress;
    const mayGoOn = (): boolean =>
      !this.#isOver && clock.nowMs() < this.#lease.untilMs && this.#senders.get(id) === sender;
    void this.start(async () => {
      await sender.work(mayGoOn).catch((error: unknown) => {
        sender.progress = { ...sender.progress, pausedUntilMs: clock.nowMs() + SECOND_MS };
        throw error;
      });
      // The list of deliveries shows a failing webhook's backlog from its stored progress.
      if (sender.progress.failures !== failures) await this.#store(this.#lease.untilMs);
    }).then(() => this.#sending.delete(id));
  }

  async #readFeed(): Promise<void> {
    const [context, orgId] = [this.#context, this.#orgId];
    // The index has whatever is older than this.
    this.#position ??= await positionAt(context, orgId, context.clock.nowMs() - INDEX_LAG_MS - CLOCK_SKEW_MS);
    const events: Located[] = [];
    for await (const located of eventsAfter(context, orgId, this.#position))
      if (events.push(located) >= MAX_EVENTS_AT_ONCE) break;
    const last = events.at(-1);
    if (!last) return;

    const ids = new Set(events.flatMap(({ event }) => this.#worthReading(event)));
    await Promise.all([this.#readWebhooks(), this.#follow([...ids])]);
    for (const sender of this.#senders.values()) sender.offer(this.#position, events);
    this.#position = last.position;
    this.#lastEventAtMs = context.clock.nowMs();
  }

  /** The operations in this event that may have to be followed, or no longer need to be. */
  #worthReading({ type, data }: FeedEvent): Id[] {
    if (!type.startsWith('op') && !type.startsWith('order')) return [];
    const { operationId, kind, order, replacedOrder, close } = data as OperationView;
    const account = this.#accounts.get(data.accountId);
    const orders = [order, replacedOrder].flatMap((view) => {
      const id = idIn(view?.id ?? '');
      if (!view || !id) return [];
      const version = account?.versionOf(id);
      const mayBegin = type === 'order.corrected' || (type === 'operation.settled' && view.status !== 'rejected');
      return (version === undefined ? mayBegin : view.version > version) ? [id] : [];
    });
    const closeId = kind === 'close' && close ? idIn(operationId) : undefined;
    return closeId && (account?.versionOf(closeId) || type === 'operation.settled') ? [...orders, closeId] : orders;
  }

  async #follow(ids: Id[]): Promise<Operation[]> {
    const read = await Promise.all(ids.map((id) => readOperation(this.#context, id)));
    const operations = read.filter((operation) => operation !== undefined);
    for (const operation of operations) {
      const accountId = accountIdOf(operation.id);
      const account = this.#accounts.get(accountId) ?? new AccountWatch(this.#context, this.#orgId, accountId, this);
      this.#accounts.set(accountId, account);
      account.follow(operation);
    }
    return operations;
  }

  /** Not every change makes an event, so once a minute what is followed is held against the index. */
  async #sync(): Promise<void> {
    const { table, clock } = this.#context;
    const [accounts, ...shards] = await Promise.all([
      listAccounts(this.#context, this.#orgId),
      ...OPEN_INDEX.shards.map((shard) => collect(table.openKeys(shard))),
    ]);
    const owners = new Map(accounts.map(({ id }) => [layout.operation(id, '').pk, id.slice(-12)]));
    const prefix = layout.operation('', '').sk;
    const indexed = new Set(
      shards
        .flat()
        .flatMap(({ pk, sk }) =>
          owners.has(pk) && sk.startsWith(prefix) ? [owners.get(pk) + sk.slice(prefix.length)] : [],
        ),
    );
    const followed = new Set([...this.#accounts.values()].flatMap((account) => account.followed.map(({ id }) => id)));
    const added = [...indexed].filter((id) => !followed.has(id) && !this.#ignored.has(id));
    const gone = [...followed].filter((id) => !indexed.has(id));
    await Promise.all([this.#readWebhooks(), this.#follow([...added, ...gone])]);
    this.#ignored = new Set([...indexed].filter((id) => !followed.has(id)));
    this.#syncAtMs = clock.nowMs() + MINUTE_MS;
  }

  async #readWebhooks(): Promise<void> {
    const [context, orgId] = [this.#context, this.#orgId];
    const { webhooks = [] } = await readOrganisation(context, orgId);
    for (const id of this.#senders.keys()) if (!webhooks.some((hook) => hook.id === id)) this.#senders.delete(id);
    for (const hook of webhooks) {
      const known = this.#senders.get(hook.id);
      if (known) {
        known.hook = hook;
        continue;
      }
      const stored = this.#lease.webhooks?.[hook.id];
      const isSound = stored !== undefined && (await hasPosition(context, orgId, stored.position));
      const position = isSound
        ? stored.position
        : await positionAt(context, orgId, stored?.position.atMs ?? hook.createdAtMs);
      // Deliveries may have been stored that no checkpoint tells of.
      const progress = { failures: 0, pausedUntilMs: 0, ...stored, position, dueAtMs: 0 };
      this.#senders.set(hook.id, new WebhookSender(context, orgId, hook, progress));
    }
  }
}
