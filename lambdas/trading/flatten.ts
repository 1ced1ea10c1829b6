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
import { refOf } from '../model/id.ts';
import type { Native, OrderTarget } from '../model/instruction.ts';
import { isOrder, isSettled, type Operation } from '../model/operation.ts';
import { isResting } from '../model/report.ts';
import { isSameSymbol } from '../model/terms.ts';
import { openOperations } from '../operations/list-operations.ts';
import { type Job, lookUntilMs } from '../routing/job.ts';
import { refreshAll } from '../routing/refresh.ts';
import type { Position, Reading } from '../venues/venue.ts';
import { acceptBatch, type NewLeg } from './accept-batch.ts';
import { deadlineObjection } from './admission.ts';
import { type TradingCall, type TradingCommand, tradingCommand } from './trading-command.ts';

/** Keeps the plan in one item, and the answer far below Lambda's 6 MB. */
const MAX_LEGS = 2_000;

const NO_POSITIONS: Reading<Position[]> = { kind: 'read', value: [] };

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
      const { cancels, shortfall } =
        kind === 'close_symbol' ? { cancels: [], shortfall: undefined } : await cancelsFor(job, wanted);
      // Read after the orders, so that one which has filled meanwhile is among the positions.
      const positions = kind === 'cancel_all' ? NO_POSITIONS : await venue.positions(lookUntilMs(job), true);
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

async function cancelsFor(
  job: Job,
  wanted: (terms: { symbol: string }) => boolean,
): Promise<{ cancels: NewLeg[]; shortfall?: string }> {
  const { context, account } = job;
  const reading = await venueOf(context, account).openOrders(lookUntilMs(job));
  const listed = reading.kind === 'read' ? reading.value.filter(wanted) : [];
  const tickets = new Set<string | undefined>(listed.map(({ venueOrderId }) => venueOrderId));
  const isLive = (order: Operation): boolean => !isSettled(order) || isResting(order.report);
  const open = (await openOperations(context, account.id)).filter(
    (order) => isOrder(order) && wanted(order.instruction.terms) && isLive(order),
  );

  // One that the venue does not list has probably filled, but the list can lag, so each is asked about.
  const isDoubtful = (order: Operation): boolean =>
    reading.kind === 'read' && isSettled(order) && !tickets.has(order.report?.venueOrderId);
  const ours = [
    ...open.filter((order) => !isDoubtful(order)),
    ...(await refreshAll(job, open.filter(isDoubtful))).filter(isLive),
  ];
  const covered = new Set(ours.flatMap(({ id, report }) => [refOf(id), report?.venueOrderId]));
  const others = listed.filter(({ ref = '', venueOrderId }) => !covered.has(ref) && !covered.has(venueOrderId));

  const leg = (target: OrderTarget, stage?: number): NewLeg => ({
    accountId: account.id,
    instruction: { kind: 'cancel', target },
    stage,
  });
  return {
    cancels: [
      // Those still unsent come first. One that is unknown may take minutes, so the closes do not wait for it.
      ...ours.filter((order) => !isSettled(order)).map(({ id }) => leg({ orderId: id })),
      ...ours.filter(isSettled).map(({ id }) => leg({ orderId: id }, 0)),
      ...others.map(({ venueOrderId }) => leg({ venueOrderId }, 0)),
    ],
    // With the venue down our own orders can still be stopped, and those that are queued most need it.
    shortfall:
      reading.kind === 'failed' ? `Orders placed outside Orderonce were not canceled. ${reading.message}` : undefined,
  };
}
