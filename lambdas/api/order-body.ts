import type * as z from 'zod/mini';
import type { Place } from '../domain/instruction.ts';
import { IF_LOST, type IfLost } from '../domain/operation.ts';
import {
  LEVELS,
  type Levels,
  levelsOf,
  ORDER_TYPES,
  SIDES,
  TIMES_IN_FORCE,
  validateTerms,
  withDefaults,
} from '../domain/terms.ts';
import type { Intent } from '../orders/accept/admission.ts';
import { isoTime } from '../platform/clock.ts';
import { refuseField, refuseFields } from '../platform/refusal.ts';
import { Refused } from './reply.ts';
import {
  blankAsAbsent,
  choice,
  decimalOrZero,
  flag,
  instant,
  key,
  mapped,
  object,
  optional,
  positiveDecimal,
  text,
} from './schema.ts';

/** What any trading request may carry. */
export const COMMON = { clientOrderId: optional(key), sendBy: optional(instant), allowDuplicate: optional(flag) };

export const ORDER = {
  symbol: text(64),
  side: choice(SIDES),
  quantity: optional(positiveDecimal),
  notional: optional(positiveDecimal),
  type: optional(choice(ORDER_TYPES)),
  limitPrice: optional(positiveDecimal),
  stopPrice: optional(positiveDecimal),
  timeInForce: optional(choice(TIMES_IN_FORCE)),
  expiresAt: optional(mapped(instant, isoTime)),
  extendedHours: optional(flag),
  stopLoss: optional(positiveDecimal),
  takeProfit: optional(positiveDecimal),
  comment: blankAsAbsent(text(255)),
  ifLost: optional(choice(IF_LOST)),
  ...COMMON,
};

export const OrderBody = object(ORDER);

const { quantity, limitPrice, stopPrice, comment, ifLost } = ORDER;
/** Zero takes one off. */
export const BRACKET_LEGS = { stopLoss: optional(decimalOrZero), takeProfit: optional(decimalOrZero) };
export const AMENDMENT = { quantity, limitPrice, stopPrice, ...BRACKET_LEGS };
export const CLOSE = { quantity, comment, ifLost };

export type CommonIntent = Omit<Intent, 'accountId' | 'instruction'>;

interface Common {
  clientOrderId?: string;
  comment?: string;
  sendBy?: number;
  ifLost?: IfLost;
  allowDuplicate?: boolean;
}

/** Separates what any trading request may carry from what is particular to this one. */
export function split<Body extends Common>(body: Body): { common: CommonIntent; own: Omit<Body, keyof Common> } {
  const { clientOrderId, comment, sendBy, ifLost, allowDuplicate = false, ...own } = body;
  return { common: { clientOrderId, comment, sendByMs: sendBy, ifLost, allowDuplicate }, own };
}

/** `path` is where the order sits in the request, for naming its fields in an error. */
export function orderIntent(
  accountId: string,
  body: z.infer<typeof OrderBody>,
  path = '',
): Intent & { instruction: Place } {
  const { common, own } = split(body);
  const terms = withDefaults(own);
  const errors = validateTerms(terms).map(({ field, message }) => ({ field: path + field, message }));
  if (errors.length > 0) throw new Refused(refuseFields(errors));
  return { accountId, instruction: { kind: 'place', terms }, ...common };
}

/** `field` is what an error calls the amendment. */
export function changesOf(body: Levels, field: string): Levels {
  const changes = levelsOf(body);
  if (Object.keys(changes).length > 0) return changes;
  throw new Refused(refuseField(field, `must give one of ${LEVELS.join(', ')}; "0" takes a leg off`));
}

export function closeIntent(accountId: string, positionId: string, body: Common & Pick<Levels, 'quantity'>): Intent {
  const { common } = split(body);
  const instruction = { kind: 'close', positionId, quantity: body.quantity } as const;
  return { accountId, instruction, ...common, ifLost: common.ifLost ?? 'resend' };
}
