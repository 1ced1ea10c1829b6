import { acceptedAtMs, accountIdOf, publicId, refOf } from '../../domain/id.ts';
import {
  currentTerms,
  isSettled,
  type Operation,
  type Order,
  statusOf,
  updatedAtMsOf,
} from '../../domain/operation.ts';
import { isWorking } from '../../domain/report.ts';
import { isMissing } from '../../domain/resolution.ts';
import { TERM_NAMES, type Terms } from '../../domain/terms.ts';
import { isoTime } from '../../platform/clock.ts';
import { INDEX_LAG_MS } from '../../platform/timing.ts';
import type { FillsView, OrderView } from './schemas.ts';

/** Null is what the venue has not said. */
export function fillsView(operation: Operation): FillsView {
  const { id, progress, report } = operation;
  const provablyUnfilled = progress.state === 'queued' || (isSettled(operation) && progress.state !== 'applied');
  return {
    filledQuantity: report?.filledQuantity ?? (provablyUnfilled ? '0' : null),
    averagePrice: report?.averagePrice ?? null,
    ref: refOf(id),
    venueOrderId: report?.venueOrderId ?? null,
    venueStatus: report?.venueStatus ?? null,
    executions: report?.executions ?? [],
    duplicates: report?.duplicates,
    missingSince: operation.missing && isMissing(operation) ? isoTime(operation.missing.sinceMs) : undefined,
    breaks: operation.breaks?.map(({ atMs, was, became }) => ({ time: isoTime(atMs), was, became })),
  };
}

/** DynamoDB keeps no order of members, and a replay should read just as the first answer did. */
const inOrder = (terms: Terms): Terms => Object.fromEntries(TERM_NAMES.map((name) => [name, terms[name]])) as Terms;

/** The sweep notes its pass over an account's working orders once, with the account, and not with each order. */
export function asChecked<T extends Operation>(operation: T, { refreshedAtMs = 0 }: { refreshedAtMs?: number }): T {
  const wasInPass = isWorking(operation.report) && refreshedAtMs > updatedAtMsOf(operation) + INDEX_LAG_MS;
  return wasInPass && refreshedAtMs > (operation.checkedAtMs ?? 0)
    ? { ...operation, checkedAtMs: refreshedAtMs }
    : operation;
}

export function orderView(order: Order): OrderView {
  const { id, instruction, report, replacedBy } = order;
  return {
    id: publicId('ord', id),
    accountId: accountIdOf(id),
    operationId: publicId('op', id),
    version: order.version,
    status: statusOf(order),
    ...inOrder(currentTerms(order)),
    clientOrderId: order.clientOrderId,
    comment: order.comment,
    ...fillsView(order),
    positionId: report?.positionId ?? null,
    legs: report?.legs ?? [],
    replaces: instruction.replaces && publicId('ord', instruction.replaces.orderId),
    replacedBy: replacedBy && publicId('ord', replacedBy),
    createdAt: isoTime(acceptedAtMs(id)),
    updatedAt: isoTime(updatedAtMsOf(order)),
    checkedAt: order.checkedAtMs === undefined ? null : isoTime(order.checkedAtMs),
  };
}
