import { compare, type Decimal } from '../platform/decimal.ts';
import { WATCH_MS } from '../platform/timing.ts';
import type { Attribution } from './attribution.ts';
import { acceptedAtMs, type Id } from './id.ts';
import type { Close, Instruction, Place } from './instruction.ts';
import { hasFills, isResting, isWorking, type Report } from './report.ts';
import { levelsOf, type Terms, unlessZero } from './terms.ts';
import type { SendResult, Verdict } from './venue.ts';

/** The right to send once. */
export interface Attempt {
  /** Random, and known only to the invocation that made it. */
  token: string;
  /** When that invocation is killed. */
  deadlineMs: number;
  /** By when anything that it sent would be showing at the venue. */
  quietUntilMs: number;
  /** It repeats a cancel whose earlier attempt may have arrived, or may yet. */
  repeat?: boolean;
}

/** How we know that it did not happen. */
export type RejectionReason =
  | 'venue_refused'
  | 'not_found_at_venue'
  | 'send_by_passed'
  | 'not_sent'
  | 'account_undeployed'
  | 'canceled_before_send'
  | 'duplicate_client_order_id'
  | 'order_filled'
  | 'target_gone'
  | 'changed_since_approval'
  | 'cancel_failed'
  | 'key_revoked'
  | 'key_expired'
  | 'limit_exceeded'
  | 'position_changed'
  | 'ended_unfilled'
  | 'earlier_stage_rejected'
  | 'forbidden'
  | 'pretrade_hook_failed'
  | 'pretrade_hook_refused'
  | 'rate_limited'
  | 'unresolved_duplicate'
  | 'venue_unreachable'
  | 'resolved';

/** `by` is the cancel that withdrew the order, or that cancel's batch. `temporary` is a refusal whose cause passes. */
export type Ending =
  { state: 'applied' | 'no_change' } | { state: 'rejected'; reason: RejectionReason; by?: Id; temporary?: boolean };

interface Pauses {
  /** The venue turned the last attempt away unread, and would do the same to any other request until then. */
  notBeforeMs?: number;
  /** The venue is answering, but trying this exit again before then would be of no use. */
  retryAtMs?: number;
}

export type Progress =
  /** Nothing is on its way. Until `heldUntilMs` its own request is about to send it, and no workflow is needed. */
  | ({ state: 'queued'; heldUntilMs?: number } & Pauses)
  /** `answer` is the venue's no, kept while its sender looks for the cause. */
  | { state: 'sending'; attempt: Attempt; answer?: SendResult }
  /**
   * `absentAtMs` is the end of the first complete lookup, after the quiet period, that found nothing. A cancel is
   * repeated from this state, unless the venue has `refused` it for good.
   */
  | ({ state: 'unknown'; attempt: Attempt; absentAtMs?: number; refused?: boolean } & Pauses)
  | Ending;

export const OUTCOMES = ['pending', 'unknown', 'applied', 'no_change', 'partial', 'rejected'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ORDER_STATUSES = [
  'accepted',
  'pending_route',
  'unknown',
  'acknowledged',
  'partially_filled',
  'filled',
  'canceled',
  'expired',
  'replaced',
  'rejected',
] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

export const IF_LOST = ['resend', 'reject'] as const;
/** What follows when an order or a close is proven never to have arrived. */
export type IfLost = (typeof IF_LOST)[number];

/** The venue contradicted something that we had called final. */
export interface Break {
  atMs: number;
  was: OrderStatus;
  became: OrderStatus;
}

/** Something that happened to an operation, and how it stood afterwards. Stored format. */
export interface Step {
  atMs: number;
  type: 'sent' | 'requeued' | 'unknown' | 'settled' | 'reconciled' | 'resolved' | 'updated' | 'missing' | 'corrected';
  outcome: Outcome;
  status?: OrderStatus;
  filledQuantity?: Decimal;
  /** Why, in the venue's words or ours. */
  note?: string;
}

/** One accepted instruction for the venue. A place operation is also its order, in the same item. Stored format. */
export interface Operation<I extends Instruction = Instruction> {
  id: Id;
  orgId: string;
  /** Goes up by one with each write, which is conditional on it. */
  version: number;
  instruction: I;
  clientOrderId?: string;
  comment?: string;
  sendByMs?: number;
  /** From then on, this amendment goes only if it adds or tightens a stop-loss. */
  lapsesAtMs?: number;
  /** It is sent again if it is proven absent. */
  resends?: boolean;
  /** Absent where the key leads to a batch or to another operation. */
  keyHash?: string;
  /** The retention that was promised at acceptance. */
  retentionMs: number;
  by: Attribution;
  /** A queued leg is sent by its batch, in its turn. */
  batchId?: Id;
  /** A cancel, an amendment or a close that its caller listed as a leg. Read it through `isFlattening`. */
  listed?: boolean;
  /** It is its batch's first leg on this account, and stands for the call in the account's audit log. */
  leads?: boolean;
  progress: Progress;
  attemptedAtMs?: number;
  /** Read it through `attemptsOf`. */
  attempts?: number;
  /** How many of its attempts were proven absent, and followed by another turn in the queue. */
  lost?: number;
  /** When the first of those was made. */
  firstAttemptAtMs?: number;
  /** What a close last asked of the venue. It may have followed its position to a new id, or been cut down. */
  sentClose?: Pick<Close, 'positionId' | 'quantity'>;
  /** The position of this close seems to have changed since it was asked for. It is looked at again from then on. */
  recheckAtMs?: number;
  /** The id that the venue gave in a provisional answer. Nothing has yet shown that there is such an order. */
  promisedOrderId?: string;
  verdict?: Verdict;
  report?: Report;
  /** The first of the two requests that this amendment takes has been carried out. */
  partDone?: boolean;
  replacedBy?: Id;
  /** A later amendment has gone while this one was unknown, so the target's levels no longer say anything of it. */
  superseded?: boolean;
  /** When the operation had settled and its order had stopped working. */
  closedAtMs?: number;
  breaks?: Break[];
  /** Read them through `stepsOf`. */
  steps?: Step[];
  /** When the venue acknowledged it with nothing filled, if that is all that its `steps` would say. */
  acknowledgedAtMs?: number;
  /** It was expected to fill at once, and has not. */
  lingers?: boolean;
  /** The actor who settled it by hand. */
  resolvedBy?: string;
  /** Its report is that actor's word, and not the venue's. */
  reportedByHand?: boolean;
  /** It is working by our record, but lookups do not show it. A second one, `settleAfterMs` later, confirms that. */
  missing?: { sinceMs: number; confirmed?: boolean };
  /** The venue has told of a fill, but not of its price. Its `order.filled` event has waited for that since then. */
  unpricedSinceMs?: number;
  /** Read it through `updatedAtMsOf`. */
  updatedAtMs?: number;
  /** When a lookup last found it. */
  checkedAtMs?: number;
}

export type Order = Operation<Instruction & Place>;

export const isOrder = (operation: Operation | undefined): operation is Order =>
  operation?.instruction.kind === 'place';

export const venueSymbolOf = ({ instruction }: Order): string => instruction.venueSymbol ?? instruction.terms.symbol;

/** It leaves an order at the venue that carries its ref. */
export const carriesRef = ({ instruction }: Operation): boolean =>
  instruction.kind === 'place' || instruction.kind === 'close';

export const isSettled = ({ progress }: Operation): boolean =>
  progress.state !== 'queued' && progress.state !== 'sending' && progress.state !== 'unknown';

export const isOpen = (operation: Operation): boolean => !isSettled(operation) || isWorking(operation.report);

/** A market order that its own request is sending, or has just left at the venue. It is all but sure to fill at once. */
export function isFleeting(operation: Operation): boolean {
  const { version, progress, report, lingers } = operation;
  const isNew = version === 1 ? progress.state === 'sending' : version === 2 && isResting(report);
  return isNew && !lingers && isOrder(operation) && operation.instruction.terms.type === 'market';
}

/** The watcher follows it: the venue may fill it, or has yet to give the price of a fill. */
export const isFollowed = (operation: Operation): boolean =>
  isSettled(operation) && (isWorking(operation.report) || operation.unpricedSinceMs !== undefined);

export const updatedAtMsOf = ({ id, updatedAtMs, steps, closedAtMs, attemptedAtMs }: Operation): number =>
  updatedAtMs ?? steps?.at(-1)?.atMs ?? closedAtMs ?? attemptedAtMs ?? acceptedAtMs(id);

const AFTER_A_SEND: RejectionReason[] = ['venue_refused', 'not_found_at_venue', 'resolved'];

/** It has ended on something other than the venue's own record of each attempt, and that record may yet appear. */
export function isWatched(operation: Operation, nowMs: number): boolean {
  const { progress, report, lost, reportedByHand, closedAtMs = 0 } = operation;
  const unseen = progress.state === 'rejected' && AFTER_A_SEND.includes(progress.reason) && !report;
  return Boolean(unseen || lost || reportedByHand) && carriesRef(operation) && nowMs < closedAtMs + WATCH_MS;
}

const BEFORE_A_SEND: RejectionReason[] = ['send_by_passed', 'not_sent', 'account_undeployed', 'canceled_before_send'];

/** How often it has been sent. A single attempt stores no count, so that an order stays within one write unit. */
export function attemptsOf({ attempts, attemptedAtMs, progress }: Operation): number {
  const unsent =
    progress.state === 'queued' || (progress.state === 'rejected' && BEFORE_A_SEND.includes(progress.reason));
  return attempts ?? (attemptedAtMs === undefined || unsent ? 0 : 1);
}

/** A cancel names one order and cannot trade, so it may go again while an earlier attempt is still in doubt. */
export const isRepeatable = ({ instruction, progress, sendByMs = Infinity }: Operation, nowMs: number): boolean =>
  instruction.kind === 'cancel' && progress.state === 'unknown' && !progress.refused && nowMs < sendByMs;

export const awaitsSend = (operation: Operation, nowMs: number): boolean =>
  operation.progress.state === 'queued' || isRepeatable(operation, nowMs);

export const pausedUntilMsOf = ({ progress }: Operation): number =>
  progress.state === 'queued' || progress.state === 'unknown'
    ? Math.max(progress.notBeforeMs ?? 0, progress.retryAtMs ?? 0)
    : 0;

export const isExit = ({ instruction }: Operation): boolean =>
  instruction.kind === 'cancel' || instruction.kind === 'close';

/** An exit that a cancel-all, a liquidation or a close by symbol chose. Any other has the rules of a single request. */
export const isFlattening = (operation: Operation): boolean =>
  isExit(operation) && operation.batchId !== undefined && !operation.listed;

/** An exit, or an amendment that sets a stop-loss. */
export const getsOut = (operation: Operation): boolean => isExit(operation) || operation.lapsesAtMs !== undefined;

/** The venue took the order that was to close a position, and that order ended with nothing filled. */
export const closedNothing = ({ instruction, report }: Operation): boolean =>
  instruction.kind === 'close' && report !== undefined && !isResting(report) && !hasFills(report);

export function reasonOf(operation: Operation): RejectionReason | undefined {
  const { progress } = operation;
  if (progress.state === 'rejected') return progress.reason;
  return closedNothing(operation) ? 'ended_unfilled' : undefined;
}

export const needsWorkflow = ({ progress, batchId }: Operation): boolean =>
  progress.state === 'unknown' ||
  (progress.state === 'queued' && progress.heldUntilMs === undefined && batchId === undefined);

/** An invocation that may still be alive is sending it, or about to. */
export const isInFlight = ({ progress }: Operation, nowMs: number): boolean =>
  nowMs <
  ((progress.state === 'sending' && progress.attempt.deadlineMs) ||
    (progress.state === 'queued' && progress.heldUntilMs) ||
    0);

/** A leg is as old as its batch, though its own id may be some milliseconds younger. */
export const precedes = ({ id, batchId = id }: Operation, momentMs: number): boolean =>
  acceptedAtMs(batchId) <= momentMs;

export const keyExpiresAtMs = ({ closedAtMs, retentionMs }: Operation): number | undefined =>
  closedAtMs === undefined ? undefined : closedAtMs + retentionMs;

/** The order's terms with any amendment that the venue has reported. */
export function currentTerms({ instruction, report }: Order): Terms {
  const terms = { ...instruction.terms, ...levelsOf(report?.terms) };
  return { ...terms, stopLoss: unlessZero(terms.stopLoss), takeProfit: unlessZero(terms.takeProfit) };
}

export function statusOf({ progress, report, replacedBy }: Operation): OrderStatus {
  const canceled = replacedBy ? 'replaced' : 'canceled';
  switch (progress.state) {
    case 'queued':
      return 'accepted';
    case 'sending':
      return 'pending_route';
    case 'unknown':
      return 'unknown';
    case 'no_change':
      return 'canceled';
    case 'rejected':
      return progress.reason === 'canceled_before_send' ? canceled : 'rejected';
    case 'applied':
      return report?.status === 'canceled' ? canceled : (report?.status ?? 'acknowledged');
  }
}

export function outcomeOf(operation: Operation): Outcome {
  const { progress, report } = operation;
  switch (progress.state) {
    case 'queued':
      return 'pending';
    case 'sending':
    case 'unknown':
      return 'unknown';
    case 'rejected':
      return operation.partDone ? 'partial' : 'rejected';
    case 'no_change':
      return operation.partDone ? 'applied' : 'no_change';
    case 'applied': {
      if (closedNothing(operation)) return 'rejected';
      const asked = (isOrder(operation) && currentTerms(operation).quantity) || '0';
      const whole = report?.status === 'filled' && compare(report.filledQuantity ?? asked, asked) >= 0;
      return hasFills(report) && !whole ? 'partial' : 'applied';
    }
  }
}
