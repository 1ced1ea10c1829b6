import type { Attribution } from '../audit/attribution.ts';
import { compare } from '../core/decimal.ts';
import type { Report, Verdict } from '../venues/venue.ts';
import type { OrderId } from './order-id.ts';
import type { Terms } from './terms.ts';

/** The right to send once. */
export interface Attempt {
  /** Random, and known only to the invocation that made it. */
  token: string;
  /** When that invocation is killed. */
  deadlineMs: number;
  /** By when an order that it sent would be showing at the venue. */
  quietUntilMs: number;
}

export type RejectionReason = 'venue_refused' | 'send_by_passed' | 'not_found_at_venue';

export type Progress =
  /** Provably unsent. */
  | { state: 'queued'; notBeforeMs?: number }
  | { state: 'sending'; attempt: Attempt }
  /** `absentAtMs` is the end of the first complete lookup, after the quiet period, that found nothing. */
  | { state: 'unknown'; attempt: Attempt; absentAtMs?: number }
  | { state: 'applied' }
  | { state: 'rejected'; reason: RejectionReason };

export const OUTCOMES = ['pending', 'unknown', 'applied', 'partial', 'rejected'] as const;

export type OrderStatus = 'accepted' | 'pending_route' | 'unknown' | Report['status'];
export type Outcome = (typeof OUTCOMES)[number];

/** The venue contradicted something that we had called final. */
export interface Break {
  atMs: number;
  was: OrderStatus;
  became: OrderStatus;
}

/** An order with its place operation, as one item. Stored format. */
export interface Order {
  id: OrderId;
  orgId: string;
  /** Goes up by one with each write, which is conditional on it. */
  version: number;
  ref: string;
  terms: Terms;
  clientOrderId?: string;
  comment?: string;
  sendByMs: number;
  keyHash: string;
  /** The retention that was promised at acceptance. */
  retentionMs: number;
  by: Attribution;
  progress: Progress;
  verdict?: Verdict;
  report?: Report;
  /** When the operation had settled and the order had stopped working. */
  closedAtMs?: number;
  breaks?: Break[];
}

export const isSettled = ({ progress }: Order): boolean =>
  progress.state === 'applied' || progress.state === 'rejected';

export const isWorking = (status: OrderStatus): boolean => status === 'acknowledged' || status === 'partially_filled';

export const isOpen = (order: Order): boolean => !isSettled(order) || isWorking(statusOf(order));

export const isBeingSent = ({ progress }: Order, nowMs: number): boolean =>
  progress.state === 'sending' && nowMs < progress.attempt.deadlineMs;

export const keyExpiresAtMs = ({ closedAtMs, retentionMs }: Order): number | undefined =>
  closedAtMs === undefined ? undefined : closedAtMs + retentionMs;

export const hasFills = (report: Report | undefined): boolean =>
  report?.status === 'filled' || report?.status === 'partially_filled' || (report?.filledQuantity ?? '0') !== '0';

/** The venue's reply to a trade says that it filled, but not at what price. */
export const lacksPrice = ({ report }: Order): boolean => hasFills(report) && report?.averagePrice === undefined;

export function statusOf({ progress, report }: Order): OrderStatus {
  switch (progress.state) {
    case 'queued':
      return 'accepted';
    case 'sending':
      return 'pending_route';
    case 'unknown':
    case 'rejected':
      return progress.state;
    case 'applied':
      return report?.status ?? 'acknowledged';
  }
}

export function outcomeOf({ progress, report, terms }: Order): Outcome {
  switch (progress.state) {
    case 'queued':
      return 'pending';
    case 'sending':
    case 'unknown':
      return 'unknown';
    case 'rejected':
      return 'rejected';
    case 'applied': {
      const whole = report?.status === 'filled' && compare(report.filledQuantity ?? '0', terms.quantity ?? '0') >= 0;
      return hasFills(report) && !whole ? 'partial' : 'applied';
    }
  }
}
