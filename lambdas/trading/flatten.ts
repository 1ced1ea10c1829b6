import { unlessDeleted } from '../accounts/account.ts';
import { venueOf } from '../accounts/connection.ts';
import { readOrganisation } from '../accounts/organisation.ts';
import { auditWrites } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import { notFound, refuse, refuseField, refuseFields } from '../core/refusal.ts';
import { DEFAULT_SEND_WITHIN_MS, LIQUIDATE_WITHIN_MS } from '../core/timing.ts';
import { readAccountFor } from '../credentials/reach.ts';
import { namesOf, readSymbolRule } from '../guards/symbol-rules.ts';
import type { BatchKind } from '../model/batch.ts';
import type { Native } from '../model/instruction.ts';
import { isSameSymbol } from '../model/terms.ts';
import { acceptBatch, type NewLeg } from './accept-batch.ts';
import { deadlineObjection } from './admission.ts';
import { cancelsFor, type Positions, positionsFor } from './flatten-targets.ts';
import { type TradingCall, type TradingCommand, tradingCommand } from './trading-command.ts';

/** Keeps the plan in one item, and the answer far below Lambda's 6 MB. */
const MAX_LEGS = 2_000;

const NO_POSITIONS: Positions = { kind: 'read', value: [] };

export interface Flatten {
  kind: Exclude<BatchKind, 'orders'>;
  accountId: string;
  symbol?: string;
  sendByMs?: number;
  clientOrderId?: string;
  comment?: string;
  native?: Native;
}

/** Cancels orders, closes positions, or both. Which ones is fixed at acceptance, so a retry never touches a later one. */
export function flatten(context: Context, call: TradingCall, input: Flatten): TradingCommand {
  const { kind, accountId, symbol, sendByMs, clientOrderId, comment, native } = input;

  return tradingCommand(context, call, {
    fields: { route: kind, accountId, symbol, clientOrderId, comment, native: native && JSON.stringify(native) },
    isSlow: () => true,
    async read() {
      const [account, organisation] = await Promise.all([
        readAccountFor(context, call.caller, accountId),
        readOrganisation(context, call.caller.orgId),
      ]);
      return { account, organisation };
    },

    async plan({ account }, acceptance) {
      if (!account || !unlessDeleted(account)) return notFound('account');
      const names = namesOf(symbol, await readSymbolRule(context, account, symbol));
      const wanted = (other: { symbol: string }): boolean =>
        symbol === undefined || names.some((name) => isSameSymbol(name, other.symbol));
      const venue = venueOf(context, account);
      const unsupported = venue.unsupported({ kind: 'close', positionId: '', native });
      const objection = unsupported.length > 0 ? refuseFields(unsupported) : deadlineObjection(context, sendByMs);
      if (objection) return objection;

      const job = { context, account, hurried: true };
      const { cancels, shortfall: uncanceled } =
        kind === 'close_symbol' ? { cancels: [], shortfall: undefined } : await cancelsFor(job, wanted);
      // Read after the orders, so that one which has filled meanwhile is among the positions.
      const positions = kind === 'cancel_all' ? NO_POSITIONS : await positionsFor(job);
      if (positions.kind === 'failed') return refuse('venue_unreachable', `Nothing was done. ${positions.message}`);

      const closeByMs =
        sendByMs ?? context.clock.nowMs() + (kind === 'liquidate' ? LIQUIDATE_WITHIN_MS : DEFAULT_SEND_WITHIN_MS);
      const legs: NewLeg[] = [
        ...cancels.map((leg) => ({ ...leg, sendByMs })),
        ...positions.value.filter(wanted).map(({ id: positionId }): NewLeg => {
          const instruction = { kind: 'close', positionId, native } as const;
          return { accountId, instruction, stage: 1, sendByMs: closeByMs, clientOrderId, comment };
        }),
      ];
      if (legs.length > MAX_LEGS)
        return refuseField('symbol', `must narrow ${legs.length} orders and positions down to ${MAX_LEGS}`);

      const shortfall = [uncanceled, positions.shortfall].filter(Boolean).join(' ') || undefined;
      const plan = acceptBatch(context, acceptance, { kind, accountIds: [accountId], shortfall }, legs);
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
