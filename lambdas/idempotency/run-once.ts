import { auditWrites } from '../audit/audit-event.ts';
import { pollUntil } from '../core/clock.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Command, Plan } from './command.ts';
import { historyOf, type Repeat, repeatIn } from './key-history.ts';
import type { ClaimedKey, CompletedKey, KeyHistory } from './key-record.ts';
import { KeyStore, type Reading } from './key-store.ts';
import { differingFields, fieldDigests } from './keyed-request.ts';
import { standingOf } from './standing.ts';

export type Once<State, T> = { kind: 'committed' | 'replayed'; value: T; state: State } | Refusal;

/** A command with one reading of its key and its state. */
export interface Look<State, T> extends Reading {
  command: Command<State, T>;
  store: KeyStore;
  state: State;
}

/** Each lost race is another request's success, on the key or on the item that both change. */
const MAX_RACES = 25;
const RACED = { kind: 'raced' } as const;

const IN_FLIGHT = refuse(
  'idempotency_in_flight',
  'The first request with this key is still running. Retry with the same key, or send "Prefer: wait=10".',
);
export const KEY_VOIDED = refuse('idempotency_key_voided', 'This key was voided, so this request was not carried out.');

export async function look<State, T>(context: Context, command: Command<State, T>): Promise<Look<State, T>> {
  const store = new KeyStore(context, command.request);
  const [reading, state] = await Promise.all([store.read(), command.read(store.hash)]);
  return { ...reading, command, store, state };
}

/** Commits the command if its key is free, and otherwise says what became of the key. */
export async function runOnce<State, T>(context: Context, first: Look<State, T>): Promise<Once<State, T>> {
  const polls = pollUntil(context.clock, first.command.call.waitUntilMs);
  let races = 0;
  for (let current = first; races < MAX_RACES; current = await look(context, first.command)) {
    const outcome = await decide(context, current);
    if (outcome.kind === 'raced') races++;
    else if (outcome !== IN_FLIGHT || (await polls.next()).done) {
      if (outcome.kind === 'replayed') context.measure('Replays');
      return outcome;
    }
  }
  throw new Error('The key kept changing under this request');
}

async function decide<State, T>(context: Context, current: Look<State, T>): Promise<Once<State, T> | typeof RACED> {
  const standing = await standingOf(context, current.record, current.command.recall);
  switch (standing.kind) {
    case 'free': {
      if (!standing.expired) return take(current, {}, undefined);
      const { record, atMs } = standing.expired;
      const history = historyOf(context, record, atMs);
      return take(current, history, repeatIn(history, current.store.fingerprint, record));
    }
    case 'voided':
      return KEY_VOIDED;
    case 'claimed':
    case 'bound':
      if (!current.matches) return conflict(context, current, standing.record);
      return standing.kind === 'claimed' || standing.running
        ? IN_FLIGHT
        : { kind: 'replayed', value: standing.value, state: current.state };
  }
}

async function take<State, T>(
  { command, store, state }: Look<State, T>,
  history: KeyHistory,
  repeat: Repeat | undefined,
): Promise<Once<State, T> | typeof RACED> {
  const key = { hash: store.hash, repeat, isNew: store.isNew };
  if (command.isSlow(state) && !(await store.claim())) return RACED;
  try {
    const plan = await command.plan(state, key);
    if (plan.kind === 'planned')
      return (await commit(store, { ...plan, history })) ? { kind: 'committed', value: plan.value, state } : RACED;
    // A twin may have committed since the key was read, and a refusal must not hide its order.
    return (await store.hasChanged()) ? RACED : plan;
  } finally {
    // A claim that cannot be given up lapses by itself, and this must not hide how the commit went.
    await store.release().catch(() => {});
  }
}

/** DynamoDB did not say whether the commit landed. */
export class UncertainCommit extends Error {
  readonly createdId: string | undefined;

  constructor(createdId: string | undefined, cause: unknown) {
    super('The commit may or may not have landed', { cause });
    this.createdId = createdId;
  }
}

const commit = (store: KeyStore, plan: Plan<unknown>): Promise<boolean> =>
  store.commit(plan).catch((cause: unknown) => Promise.reject(new UncertainCommit(plan.createdId, cause)));

async function conflict<State, T>(
  context: Context,
  { command: { call, request }, store }: Look<State, T>,
  record: ClaimedKey | CompletedKey,
): Promise<Refusal> {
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
