import type { Account } from '../accounts/account.ts';
import { auditWrites } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import { notFound } from '../core/refusal.ts';
import type { Caller } from '../credentials/api-key.ts';
import { readCredential } from '../credentials/credential.ts';
import { readAccountFor } from '../credentials/reach.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from '../idempotency/command.ts';
import { isBatch, pointerTo, type Trade } from '../model/batch.ts';
import { isOrder } from '../model/operation.ts';
import {
  keyVoidWrite,
  latestUseOn,
  nameVoidWrite,
  readKeyVoid,
  readNameShards,
  type VoidScope,
} from '../operations/voids.ts';
import type { Write } from '../store/table.ts';
import { type KeyName, latestTradeOn, pointersNamed, reachableAccountIds, readTradingKey } from './named-trades.ts';
import { readTrade } from './trading-command.ts';

export interface Voiding {
  /** Nothing of this name has traded on the accounts in question, and nothing ever will. */
  voided: boolean;
  /** The trade that the caller is most likely asking about. */
  trade?: Trade;
}

const BURNT = 'voided ';

export function voidKey(context: Context, call: Call, name: KeyName): Command<Account | undefined, Voiding> {
  const { caller } = call;
  return {
    call,
    request: credentialRequest(context, call, { ...name }),
    isSlow: () => false,
    read: async () => (name.accountId === undefined ? undefined : readAccountFor(context, caller, name.accountId)),

    async plan(account) {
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

    async recall({ pointer, expiresAtMs }) {
      const named = pointer.replace(BURNT, '');
      return {
        value: { voided: named !== pointer, trade: named ? await readTrade(context, named) : undefined },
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
    latestTradeOn(context, header, accountIds),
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
        : await latestTradeOn(context, header, await reachableAccountIds(context, caller));
    return { voided: !elsewhere, trade: elsewhere, burns };
  }

  // The name has traded, and stays free for the rest of its signal, such as the close. Only the key asked about is burnt.
  if (exact) {
    const untilMs = context.clock.nowMs() + context.settings.keyRetentionMs + context.settings.expiredKeyGuardMs;
    const trade = exact.trade ?? (await latestOtherThanOrder(context, pointers, keyed));
    return { voided: false, trade, burns: exact.live ? [] : [exact.store.voidWrite(untilMs)] };
  }
  const [first] = accountId === undefined && keyed ? [] : pointers;
  const trade = first === undefined ? keyed : await readTrade(context, first);
  return { voided: false, trade, burns: accountId !== undefined || (keyed && header.live) ? [] : burnHeader };
}

/** A caller who asks about a close must not take the order that opened the position for the answer. */
async function latestOtherThanOrder(
  context: Context,
  pointers: string[],
  keyed: Trade | undefined,
): Promise<Trade | undefined> {
  const named = await Promise.all(pointers.map((pointer) => readTrade(context, pointer)));
  return [...(keyed ? [keyed] : []), ...named].findLast((trade) =>
    isBatch(trade) ? trade.batch.kind !== 'orders' : !isOrder(trade),
  );
}
