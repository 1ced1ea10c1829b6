import {
  IdempotencyConfig,
  IdempotencyItemAlreadyExistsError,
  IdempotencyItemNotFoundError,
  IdempotencyRecordStatus,
  IdempotencyValidationError,
} from '@aws-lambda-powertools/idempotency';
import { BasePersistenceLayer, IdempotencyRecord } from '@aws-lambda-powertools/idempotency/persistence';
import type { Context } from '../domain/context.ts';
import { newToken, shortHash } from '../platform/ids.ts';
import { layout } from '../platform/layout.ts';
import type { Write } from '../platform/table.ts';
import { type CompletedKey, completedIn, type KeyHistory, type KeyRecord, ttlAfter, unchanged } from './key-record.ts';
import { fieldDigests, type KeyedRequest, orgIdOf } from './keyed-request.ts';
import { asRecord, type RecoveredKey } from './recovered-key.ts';

/** Stored format. Without the prefix, hashes would follow the function's name; without the path, any body matches. */
const POWERTOOLS = {
  keyPrefix: 'K',
  config: new IdempotencyConfig({
    eventKeyJmesPath: 'id',
    payloadValidationJmesPath: 'fields',
    hashFunction: 'sha256',
    throwOnNoIdempotencyKey: true,
    useLocalCache: false,
  }),
};

export interface StoredKey {
  record: KeyRecord | undefined;
  /** False when the record is bound to a different request. */
  matches: boolean;
}

/** What commits together with the key. */
export interface Effect extends Pick<CompletedKey, 'pointer' | 'expiresAtMs' | 'ttl'> {
  writes: Write[];
  history?: KeyHistory;
}

type Payload = Parameters<BasePersistenceLayer['getRecord']>[0];

/**
 * One try at one key. Powertools hashes the key and compares fingerprints; this class makes the writes atomic and
 * fences each on what was last read. An instance has one owner token, so it is never shared or used for a second try.
 * Times come from the context's clock, not from Powertools, which reads the system's.
 */
export class KeyStore extends BasePersistenceLayer {
  readonly hash: string;
  readonly #context: Context;
  readonly request: KeyedRequest;
  readonly #payload: Payload;
  readonly #owner: string;
  #seen: KeyRecord | undefined;
  #isNew = true;
  #leaseUntilMs = 0;
  #recovered: CompletedKey | undefined;
  #effect: Effect | undefined;

  constructor(context: Context, request: KeyedRequest) {
    super();
    this.configure(POWERTOOLS);
    this.#context = context;
    this.request = request;
    this.#payload = { id: [...request.scope, request.key], fields: request.fields };
    this.#owner = newToken(context.random);
    this.hash = super.getHashedIdempotencyKey(this.#payload);
  }

  /** The fingerprint of this request, which Powertools' conflict error leaves out. */
  get fingerprint(): string {
    // biome-ignore lint/complexity/useLiteralKeys: the method is private in Powertools' types. A test pins its result.
    return this['getHashedPayload'](this.#payload);
  }

  /** Whether `read` found nothing stored under the key. */
  get isNew(): boolean {
    return this.#isNew;
  }

  async read(): Promise<StoredKey> {
    try {
      await this.getRecord(this.#payload);
      return { record: this.#current(), matches: true };
    } catch (error) {
      if (error instanceof IdempotencyItemNotFoundError) return { record: this.#current(), matches: true };
      if (error instanceof IdempotencyValidationError) return { record: this.#current(), matches: false };
      throw error;
    }
  }

  /** Whether another request has written the key since this one last read or wrote it, or is in the middle of it. */
  async hasChanged(): Promise<boolean> {
    const check: Write = { action: 'check', key: layout.keyRecord(this.hash), if: unchanged(this.#seen) };
    return !(await this.#context.table.write(check)).written;
  }

  /** Holds the key for `limitMs`, and at most until this invocation's deadline. False if it has changed since it was read. */
  claim(limitMs = Number.POSITIVE_INFINITY): Promise<boolean> {
    const nowMs = this.#context.clock.nowMs();
    this.#leaseUntilMs = Math.min(this.#context.deadlineMs, nowMs + limitMs);
    return won(this.saveInProgress(this.#payload, Math.max(this.#leaseUntilMs - nowMs, 1)));
  }

  /** Writes key and effect in one transaction. False if the key, or what the effect depends on, has changed. */
  commit(effect: Effect): Promise<boolean> {
    this.#effect = effect;
    return won(this.saveSuccess(this.#payload, effect.pointer));
  }

  /** Gives up this instance's claim, if it still has one. If that fails, the claim lapses by itself. */
  async release(): Promise<void> {
    if (this.#seen?.owner === this.#owner && this.#seen.state === 'claimed')
      await this.deleteRecord(this.#payload).catch(() => {});
  }

  /** The write that burns this key, whatever `read` found there. */
  voidWrite(expiresAtMs: number): Write {
    const covers = completedIn(this.#seen);
    return this.#put({ state: 'voided', owner: this.#owner, expiresAtMs, covers, ttl: ttlAfter(expiresAtMs) });
  }

  /**
   * Holds only while the key is as `read` found it, and makes a request that found the key new start again.
   * It leaves the key as free, or as taken, as it was.
   */
  fenceWrite(): Write {
    if (this.#seen && this.#seen.state !== 'claimed')
      return { action: 'check', key: layout.keyRecord(this.hash), if: unchanged(this.#seen) };
    return this.#put(this.#unclaimed());
  }

  protected override getHashedIdempotencyKey(): string {
    return this.hash;
  }

  protected async _getRecord(idempotencyKey: string): Promise<IdempotencyRecord> {
    const { table, settings } = this.#context;
    const [seen, recovered] = await Promise.all([
      table.get<KeyRecord>(layout.keyRecord(idempotencyKey)),
      settings.restored
        ? table.get<RecoveredKey>(layout.recoveredKey(orgIdOf(this.request), shortHash(idempotencyKey)))
        : undefined,
    ]);
    this.#seen = seen;
    this.#isNew = seen === undefined;
    this.#recovered = recovered && asRecord(recovered, this.request.fields, this.fingerprint);
    const record = this.#current();
    if (!record || record.state === 'voided') throw NO_REQUEST_BOUND;
    const status = record.state === 'claimed' ? IdempotencyRecordStatus.INPROGRESS : IdempotencyRecordStatus.COMPLETED;
    return new IdempotencyRecord({ idempotencyKey, status, payloadHash: record.fingerprint });
  }

  protected _putRecord(record: IdempotencyRecord): Promise<void> {
    const leaseUntilMs = this.#leaseUntilMs;
    const covers = completedIn(this.#seen);
    const ttl = covers ? covers.ttl : ttlAfter(leaseUntilMs);
    return this.#replace({ ...this.#binding(record), state: 'claimed', leaseUntilMs, covers, ttl }, []);
  }

  protected _updateRecord(record: IdempotencyRecord): Promise<void> {
    const { writes = [], expiresAtMs, ttl, history } = this.#effect ?? {};
    const pointer = String(record.responseData);
    return this.#replace(
      { ...this.#binding(record), ...history, state: 'completed', pointer, expiresAtMs, ttl },
      writes,
    );
  }

  protected async _deleteRecord({ idempotencyKey }: IdempotencyRecord): Promise<void> {
    const key = layout.keyRecord(idempotencyKey);
    // The claim may have replaced a fence, and deleting it would let through the request that the fence stopped.
    await this.#context.table.write(
      this.#isNew ? { action: 'delete', key, if: unchanged(this.#seen) } : this.#put(this.#unclaimed()),
    );
  }

  /** What a claim covers, or else a void that has already ended: a record that says nothing. */
  #unclaimed(): KeyRecord {
    const ttl = ttlAfter(this.#context.deadlineMs);
    return completedIn(this.#seen) ?? { state: 'voided', owner: this.#owner, expiresAtMs: 0, ttl };
  }

  /** A claim or a void that has ended is as if it had never been made. */
  #current(): KeyRecord | undefined {
    const seen = this.#seen;
    if (!seen || seen.state === 'completed') return seen ?? this.#recovered;
    const endsAtMs = seen.state === 'claimed' ? seen.leaseUntilMs : seen.expiresAtMs;
    return this.#context.clock.nowMs() < endsAtMs ? seen : (seen.covers ?? this.#recovered);
  }

  #binding({ payloadHash }: IdempotencyRecord): Pick<CompletedKey, 'owner' | 'fingerprint' | 'digests'> {
    if (!payloadHash) throw new Error('Powertools made no fingerprint, so any request would match this key');
    return { owner: this.#owner, fingerprint: payloadHash, digests: fieldDigests(this.request.fields) };
  }

  #put(item: KeyRecord): Write {
    return { action: 'put', key: layout.keyRecord(this.hash), item, if: unchanged(this.#seen) };
  }

  async #replace(record: KeyRecord, effects: Write[]): Promise<void> {
    const outcome = await this.#context.table.write<KeyRecord>(this.#put(record), ...effects);
    const met = !outcome.written && outcome.index === 0 ? outcome.current : undefined;
    const landedEarlier = met?.owner === this.#owner && met.state === record.state;
    if (!outcome.written && !landedEarlier) throw new IdempotencyItemAlreadyExistsError('The key changed meanwhile');
    this.#seen = record;
  }
}

/** Made once: every new order meets it, and a stack trace is dear. */
const NO_REQUEST_BOUND = new IdempotencyItemNotFoundError();

async function won(write: Promise<void>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof IdempotencyItemAlreadyExistsError) return false;
    throw error;
  }
}
