import type { Context } from '../domain/context.ts';
import { pollUntil } from '../platform/clock.ts';
import { type Refusal, refuse } from '../platform/refusal.ts';
import { auditWrites } from './audit-event.ts';
import { historyOf, type Repeat, repeatIn } from './key-history.ts';
import type { ClaimedKey, CompletedKey, KeyHistory } from './key-record.ts';
import { keyStatusOf } from './key-status.ts';
import { KeyStore, type StoredKey } from './key-store.ts';
import { differingFields, fieldDigests } from './keyed-request.ts';
import type { Call, Mutation, Plan } from './mutation.ts';

export type Once<T> = { kind: 'committed' | 'replayed'; value: T } | Refusal;

/** One reading of a request's key. */
export interface LoadedKey extends StoredKey {
  store: KeyStore;
}

/** A key that this request may take. */
export interface FreeKey {
  kind: 'free';
  store: KeyStore;
  history: KeyHistory;
  /** Set when the expired-key guard objects to this request. */
  repeat?: Repeat;
}

/** Each lost race is another request's success, on the key or on the item that both change. */
const MAX_RACES = 25;
export const RACED = { kind: 'raced' } as const;
export type Raced = typeof RACED;

const IN_FLIGHT = refuse(
  'idempotency_in_flight',
  'The first request with this key is still running. Retry with the same key, or send "Prefer: wait=10".',
);
export const KEY_VOIDED = refuse('idempotency_key_voided', 'This key was voided, so this request was not carried out.');

export const loadKey = async (store: KeyStore): Promise<LoadedKey> => ({ ...(await store.read()), store });

/** Says whether the key is free, and otherwise what became of the request that has it. */
export async function checkKey<T>(
  context: Context,
  call: Call,
  key: LoadedKey,
  replay: Mutation<T>['replay'],
): Promise<FreeKey | Once<T>> {
  const { store } = key;
  const status = await keyStatusOf(context, key.record, replay);
  switch (status.kind) {
    case 'free': {
      if (!status.expired) return { kind: 'free', store, history: {} };
      const { record, atMs } = status.expired;
      const history = historyOf(context, record, atMs);
      return { kind: 'free', store, history, repeat: repeatIn(history, store.fingerprint, record) };
    }
    case 'voided':
      return KEY_VOIDED;
    case 'claimed':
    case 'bound':
      if (!key.matches) return conflict(context, call, key, status.record);
      if (status.kind === 'claimed' || status.running) return IN_FLIGHT;
      context.measure('Replays');
      return { kind: 'replayed', value: status.value };
  }
}

/** Writes the key and the plan's effect in one transaction. A refusal stores nothing. */
export async function commit<T>({ store, history }: FreeKey, plan: Plan<T> | Refusal): Promise<Once<T> | Raced> {
  // A twin may have committed since the key was read, and a refusal must not hide its order.
  if (plan.kind === 'refused') return (await store.hasChanged()) ? RACED : plan;
  try {
    return (await store.commit({ ...plan, history })) ? { kind: 'committed', value: plan.value } : RACED;
  } catch (cause) {
    throw new UncertainCommit(plan.createdId, cause);
  }
}

/** Tries again after a lost race, and for as long as the caller will wait for the first request under its key. */
export async function untilDecided<T extends Once<unknown>>(
  { clock }: Context,
  call: Call,
  attempt: (isFirst: boolean) => Promise<T | Raced>,
): Promise<T> {
  const polls = pollUntil(clock, call.waitUntilMs);
  for (let races = 0, isFirst = true; races < MAX_RACES; isFirst = false) {
    const outcome = await attempt(isFirst);
    if (outcome.kind === 'raced') races++;
    else if (outcome !== IN_FLIGHT || (await polls.next()).done) return outcome;
  }
  throw new Error('The key kept changing under this request');
}

/** `loaded` is the key, if it was read along with the credential. */
export const runOnce = <T>(context: Context, call: Call, mutation: Mutation<T>, loaded?: LoadedKey): Promise<Once<T>> =>
  untilDecided(context, call, async (isFirst) => {
    const read = (isFirst && loaded) || (await loadKey(new KeyStore(context, mutation.request)));
    const key = await checkKey(context, call, read, mutation.replay);
    if (key.kind !== 'free') return key;
    if (mutation.slow && !(await key.store.claim())) return RACED;
    try {
      return await commit(key, await mutation.plan());
    } finally {
      await key.store.release();
    }
  });

/** DynamoDB did not say whether the commit landed. */
export class UncertainCommit extends Error {
  readonly createdId: string | undefined;

  constructor(createdId: string | undefined, cause: unknown) {
    super('The commit may or may not have landed', { cause });
    this.createdId = createdId;
  }
}

async function conflict(
  context: Context,
  call: Call,
  { store }: LoadedKey,
  record: ClaimedKey | CompletedKey,
): Promise<Refusal> {
  const { request } = store;
  const fields = differingFields(record.digests, fieldDigests(request.fields));
  const details = { fields, storedFingerprint: record.fingerprint, fingerprint: store.fingerprint };
  context.log.warn('key conflict', { idempotencyKey: request.key, ...details });
  context.measure('PayloadConflicts');
  await context.table.write(
    ...auditWrites(context, call.caller.orgId, call.attribution, { type: 'key.conflict', details, outcome: 'refused' }),
  );
  return refuse(
    'idempotency_conflict',
    `This key belongs to a request that differs in ${fields.join(', ')}. That request stands; a new one needs a new key.`,
    { fields },
  );
}
