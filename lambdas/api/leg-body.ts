import * as z from 'zod/mini';
import { accountIdOf, type Id, parsePublicId } from '../domain/id.ts';
import type { Intent } from '../orders/accept/admission.ts';
import type { LegIntent } from '../orders/accept/check-batch.ts';
import { ID_CHARACTER } from '../platform/ids.ts';
import { refuseField } from '../platform/refusal.ts';
import { AMENDMENT, CLOSE, COMMON, changesOf, closeIntent, ORDER, orderIntent, split } from './order-body.ts';
import { Refused } from './reply.ts';
import { accountId, Fault, field, integer, object, optional, tagged, venueId } from './schema.ts';

/** Reads a batch's leg. Each action takes the fields of its own route, and what that route has in its path. */

const orderId = field(
  { type: 'string', pattern: `^ord_${ID_CHARACTER}{34}$` },
  (raw) => parsePublicId('ord', raw.trim()) ?? new Fault("must be an order's id, as in ord_..."),
);

const stage = optional(integer(0, 100));
// Only a new order's `clientOrderId` is checked against voids as its leg is created, so no other leg may have one.
const { clientOrderId: _name, ...UNNAMED } = COMMON;

export const LegBody = tagged('action', [
  object({ action: z.optional(z.literal('place')), accountId, stage, ...ORDER }),
  object({ action: z.literal('cancel'), accountId: optional(accountId), stage, orderId, ...UNNAMED }),
  object({
    action: z.literal('amend'),
    accountId: optional(accountId),
    stage,
    orderId: optional(orderId),
    positionId: optional(venueId),
    ...AMENDMENT,
    ...UNNAMED,
  }),
  object({ action: z.literal('close'), accountId, stage, positionId: venueId, ...CLOSE, ...UNNAMED }),
]);

type Leg = z.infer<typeof LegBody>;

/** What a batch sets for each leg that does not say otherwise. */
type Defaults = Pick<Extract<Leg, { action: 'close' }>, 'sendBy' | 'ifLost' | 'allowDuplicate'>;

/** `path` is where the request gives the leg, as in `orders.3`. */
export function legIntent(leg: Leg, defaults: Defaults, path: string): LegIntent {
  const sendBy = leg.sendBy ?? defaults.sendBy;
  const allowDuplicate = leg.allowDuplicate ?? defaults.allowDuplicate;
  return { ...intentOf({ ...leg, sendBy, allowDuplicate }, defaults, path), stage: leg.stage ?? 0, path };
}

function intentOf(leg: Leg, defaults: Defaults, path: string): Intent {
  switch (leg.action) {
    case undefined:
    case 'place': {
      const { action: _action, stage: _stage, accountId, ifLost = defaults.ifLost, ...order } = leg;
      return orderIntent(accountId, { ...order, ifLost }, `${path}.`);
    }
    case 'cancel': {
      const instruction = { kind: 'cancel', target: { orderId: leg.orderId } } as const;
      return { accountId: accountOf(leg.orderId, leg.accountId, path), instruction, ...split(leg).common };
    }
    case 'amend':
      return amendmentIntent(leg, path);
    case 'close':
      return closeIntent(leg.accountId, leg.positionId, { ...leg, ifLost: leg.ifLost ?? defaults.ifLost });
  }
}

function amendmentIntent(leg: Extract<Leg, { action: 'amend' }>, path: string): Intent {
  const { accountId, orderId, positionId } = leg;
  const [changes, { common }] = [changesOf(leg, path), split(leg)];
  if (orderId !== undefined && positionId === undefined) {
    const instruction = { kind: 'amend', target: { orderId }, changes } as const;
    return { accountId: accountOf(orderId, accountId, path), instruction, ...common };
  }

  if (orderId !== undefined || positionId === undefined) throw fault(path, 'must give either orderId or positionId');
  if (accountId === undefined) throw fault(`${path}.accountId`, 'is required with positionId');
  const ofEntry = Object.keys(changes).find((name) => name !== 'stopLoss' && name !== 'takeProfit');
  if (ofEntry) throw fault(`${path}.${ofEntry}`, 'must be left out, as a position has only stopLoss and takeProfit');
  return { accountId, instruction: { kind: 'amend', target: { positionId }, changes }, ...common };
}

/** A copier that has mixed up its followers must not act on the wrong one's order. */
function accountOf(orderId: Id, stated: string | undefined, path: string): string {
  const own = accountIdOf(orderId);
  if ((stated ?? own) !== own) throw fault(`${path}.orderId`, `is not an order of ${stated}`);
  return own;
}

const fault = (name: string, message: string): Refused => new Refused(refuseField(name, message));
