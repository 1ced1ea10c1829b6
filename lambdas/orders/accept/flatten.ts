import { unlessDeleted } from '../../accounts/account.ts';
import { refuseOtherSymbols } from '../../accounts/allowed-symbols.ts';
import { venueOf } from '../../accounts/connection.ts';
import { allows, readCredential } from '../../accounts/credentials/credential.ts';
import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { isStopped } from '../../accounts/kill-switch.ts';
import type { Limits } from '../../accounts/limits.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import { namesOf, readSymbolRule } from '../../accounts/symbol-rules.ts';
import type { Context } from '../../domain/context.ts';
import type { Native } from '../../domain/instruction.ts';
import { auditWrites } from '../../idempotency/audit-event.ts';
import { notFound, type Refusal, refuseField, refuseFields } from '../../platform/refusal.ts';
import { DEFAULT_SEND_WITHIN_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { ownerFor } from '../risk/own-orders.ts';
import type { Job } from '../send/job.ts';
import { misnamedFault } from '../send/liquidation/scope.ts';
import { queueStopWrites, scopeKey } from '../send/queue-stop.ts';
import { deadlineObjection, unsupportedAt } from './admission.ts';
import { type FlattenKind, type FlattenLegs, type FlattenOptions, flattenLegs } from './flatten-legs.ts';
import { acceptBatch, type NewLeg } from './new-batch.ts';
import { type TradingCall, type TradingRequest, tradingRequest } from './trading-request.ts';

/** Keeps the plan in one item, and the answer far below Lambda's 6 MB. */
const MAX_LEGS = 2_000;

export interface Flatten {
  kind: FlattenKind;
  accountId: string;
  symbol?: string;
  sendByMs?: number;
  clientOrderId?: string;
  comment?: string;
  native?: Native;
  /** Set for an alert. */
  firedAtMs?: number;
}

/** Cancels orders, closes positions, or both. Its scope is fixed at acceptance, so a retry never touches a later order. */
export function flatten(context: Context, call: TradingCall, input: Flatten): TradingRequest {
  const { kind, accountId, symbol, sendByMs, clientOrderId, comment, native, firedAtMs } = input;
  const readsVenue = !call.storesOnly;

  return tradingRequest({
    fields: { route: kind, accountId, symbol, clientOrderId, comment, native: native && JSON.stringify(native) },
    isSlow: () => readsVenue,
    async load() {
      const { caller } = call;
      const [account, organisation, credential] = await Promise.all([
        readAccountFor(context, caller, accountId),
        readOrganisation(context, caller.orgId),
        readCredential(context, caller.orgId, caller.credentialId),
      ]);
      return { account, organisation, credential };
    },

    async admit({ account, organisation, credential }, acceptance) {
      if (!account || !unlessDeleted(account)) return notFound('account');
      const unsupported = unsupportedAt(venueOf(context, account), { kind: 'close', positionId: '', native });
      const objection = unsupported.length > 0 ? refuseFields(unsupported) : deadlineObjection(context, sendByMs);
      if (objection) return objection;

      const closeByMs =
        sendByMs ?? context.clock.nowMs() + (kind === 'liquidate' ? RESEND_WITHIN_MS : DEFAULT_SEND_WITHIN_MS);
      const [grant, owner] = [credential?.grant, ownerFor(account, credential)];
      const isHalted = isStopped(account) || isStopped(organisation);
      const sparesStops = kind === 'cancel_all' && isHalted && !allows(grant?.access ?? 'trade', 'manage');
      const job = { context, account, hurried: true };
      const found = await legsInScope(job, symbol, grant?.limits, { kind, closeByMs, sparesStops, readsVenue, owner });
      if (found.kind === 'refused') return found;
      const { symbols } = found;

      // A MetaTrader-style call has no word for a close that is sent again later.
      const asAsked = kind === 'close_symbol' ? { resends: undefined } : {};
      const legs: NewLeg[] = [
        ...found.cancels.map((leg) => ({ ...leg, sendByMs })),
        ...found.closes.map((leg) => ({
          ...leg,
          ...asAsked,
          instruction: { ...leg.instruction, native, owner },
          clientOrderId,
          comment,
        })),
      ];
      if (legs.length > MAX_LEGS)
        return refuseField('symbol', `must narrow ${legs.length} orders and positions down to ${MAX_LEGS}`);
      const misnamed = legs.length === 0 && symbol && misnamedFault(symbol, found.held);
      if (misnamed) return refuseField('symbol', misnamed);

      const liquidation = {
        symbols,
        owner,
        closeByMs,
        cancelByMs: sendByMs,
        unread: found.unread,
        clientOrderId,
      };
      const about = { kind, accountIds: [accountId], shortfall: found.shortfall, firedAtMs };
      const plan = acceptBatch(
        context,
        acceptance,
        kind === 'liquidate' ? { ...about, liquidation, version: 0 } : about,
        legs,
      );
      if (kind !== 'close_symbol') plan.writes.push(...queueStopWrites(accountId, plan.value.batch, symbols, owner));
      // With no leg to carry its attribution, the call needs an event to be in the account's log.
      const nothing = {
        type: `trade.${kind}`,
        details: { accountId, operationId: plan.pointer },
        outcome: 'no_change',
      } as const;
      if (legs.length === 0) plan.writes.push(...auditWrites(context, call.caller.orgId, call.attribution, nothing));
      return plan;
    },
  });
}

/** `symbols` is the scope: absent for the whole account. A key that is kept to some symbols never has that scope. */
async function legsInScope(
  job: Job,
  symbol: string | undefined,
  keyLimits: Limits | undefined,
  options: FlattenOptions,
): Promise<(FlattenLegs & { symbols?: string[] }) | Refusal> {
  const { context, account } = job;
  const keysOf = (names: string[]): string[] => [
    ...new Set(names.map((name) => scopeKey(venueOf(context, account), options.kind, name))),
  ];
  if (symbol !== undefined) {
    const symbols = keysOf(namesOf(symbol, await readSymbolRule(context, account, symbol)));
    const barred = await refuseOtherSymbols(context, keyLimits, account, [symbol]);
    const found = barred ?? (await flattenLegs(job, symbols, options));
    return found.kind === 'refused' ? found : { ...found, symbols };
  }

  const found = await flattenLegs(job, undefined, options);
  if (found.kind === 'refused' || !keyLimits?.symbols) return found;
  const barred = await refuseOtherSymbols(context, keyLimits, account, found.actsOn);
  return barred ?? { ...found, symbols: keysOf([...found.actsOn, ...keyLimits.symbols]) };
}
