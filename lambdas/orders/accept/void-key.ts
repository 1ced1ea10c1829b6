import type { Account } from '../../accounts/account.ts';
import { readCredential } from '../../accounts/credentials/credential.ts';
import type { Caller } from '../../domain/attribution.ts';
import { isBatch, pointerTo, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { isOrder } from '../../domain/operation.ts';
import { auditWrites } from '../../idempotency/audit-event.ts';
import type { KeyedRequest } from '../../idempotency/keyed-request.ts';
import type { Mutation } from '../../idempotency/mutation.ts';
import { type Call, retainedFromNow } from '../../idempotency/mutation.ts';
import { notFound } from '../../platform/refusal.ts';
import type { Write } from '../../platform/table.ts';
import {
  keyVoidWrite,
  latestUseOn,
  nameVoidWrite,
  readKeyVoid,
  readNameShards,
  type VoidScope,
} from '../store/voids.ts';
import {
  type KeyName,
  latestSubmissionOn,
  pointersNamed,
  reachableAccountIds,
  readTradingKey,
} from './named-submissions.ts';
import { readSubmission } from './trading-request.ts';

export interface Voiding {
  /** Nothing of this name has traded on the accounts in question, and nothing ever will. */
  voided: boolean;
  /** The trade that the caller is most likely asking about. */
  trade?: Submission;
}

interface VoidRequest {
  name: KeyName;
  request: KeyedRequest;
  /** The account that the name is kept to, if the caller can reach it. */
  account: Account | undefined;
}

const BURNT = 'voided ';

export function voidKey(context: Context, call: Call, { name, request, account }: VoidRequest): Mutation<Voiding> {
  const { caller } = call;
  return {
    request,

    async plan() {
      if (name.accountId !== undefined && !account) return notFound('account');
      const { voided, trade, burns } = await planVoid(context, caller, name);
      const audit = auditWrites(context, caller.orgId, call.attribution, {
        type: 'key.void',
        details: { ...name },
        outcome: burns.length > 0 ? 'applied' : 'no_change',
      });
      const pointer = (voided ? BURNT : '') + (trade ? pointerTo(trade) : '');
      const writes = [...audit, ...burns];
      return { kind: 'planned', value: { voided, trade }, pointer, writes, ...retainedFromNow(context) };
    },

    async replay({ pointer, expiresAtMs }) {
      const named = pointer.replace(BURNT, '');
      return {
        value: { voided: named !== pointer, trade: named ? await readSubmission(context, named) : undefined },
        expiresAtMs,
      };
    },
  };
}

async function scopeOf(context: Context, caller: Caller, { accountId }: KeyName): Promise<VoidScope> {
  if (accountId !== undefined) return [accountId];
  const credential = await readCredential(context, caller.orgId, caller.credentialId);
  if (!credential || credential.grant.accountIds) return reachableAccountIds(context, caller);
  return caller.environment === 'live' ? 'all' : 'paper';
}

/** Each of the `burns` fails if a trade of this name has committed since it was looked for. */
async function planVoid(context: Context, caller: Caller, name: KeyName): Promise<Voiding & { burns: Write[] }> {
  const { key, accountId, action } = name;
  const scope = await scopeOf(context, caller, name);
  // Read before the search, so that a trade which the search misses has changed one of them.
  const [shards, header, exact] = await Promise.all([
    readNameShards(context, caller.orgId, scope, key),
    readTradingKey(context, caller, { key }),
    action ? readTradingKey(context, caller, name) : undefined,
  ]);
  const accountIds = Array.isArray(scope) ? scope : await reachableAccountIds(context, caller);
  const [keyed, searched, keyVoid] = await Promise.all([
    latestSubmissionOn(context, header, accountIds),
    pointersNamed(context, caller, key, accountIds),
    readKeyVoid(context, header.store.hash),
  ]);
  // A read can catch half a transaction, so a shard may show a trade that the search does not.
  const pointers = [...new Set([...searched, ...accountIds.flatMap((id) => latestUseOn(shards, id) ?? [])])];
  const burnHeader = [keyVoidWrite(header.store.hash, keyVoid, scope), header.store.fenceWrite()];

  if (!keyed && !exact?.trade && pointers.length === 0) {
    const burns = [...burnHeader, ...shards.map((shard) => nameVoidWrite(shard, scope))];
    // A header key is unique in the organisation, so a caller who named the wrong account may well mean this trade.
    const elsewhere =
      accountId === undefined || !header.trade
        ? header.trade
        : await latestSubmissionOn(context, header, await reachableAccountIds(context, caller));
    return { voided: !elsewhere, trade: elsewhere, burns };
  }

  // The name has traded, and stays free for the rest of its signal, such as the close. Only the key asked about is burnt.
  if (exact) {
    const untilMs = context.clock.nowMs() + context.settings.keyRetentionMs + context.settings.expiredKeyGuardMs;
    const trade = exact.trade ?? (await latestOtherThanOrder(context, pointers, keyed));
    // The call in question may have had the name in its header instead.
    const burns = exact.live ? [] : [exact.store.voidWrite(untilMs), ...(header.live ? [] : burnHeader)];
    return { voided: false, trade, burns };
  }
  const [first] = accountId === undefined && keyed ? [] : pointers;
  const trade = first === undefined ? keyed : await readSubmission(context, first);
  return { voided: false, trade, burns: accountId !== undefined || (keyed && header.live) ? [] : burnHeader };
}

/** A caller who asks about a close must not take the order that opened the position for the answer. */
async function latestOtherThanOrder(
  context: Context,
  pointers: string[],
  keyed: Submission | undefined,
): Promise<Submission | undefined> {
  const named = await Promise.all(pointers.map((pointer) => readSubmission(context, pointer)));
  return [...(keyed ? [keyed] : []), ...named].findLast((trade) =>
    isBatch(trade) ? trade.batch.kind !== 'orders' || !trade.legs.every(isOrder) : !isOrder(trade),
  );
}
