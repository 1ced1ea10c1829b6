import { venueOf } from '../../accounts/connection.ts';
import { acceptedAtMs, idOfRef, publicId } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import { ticketMismatch } from '../../domain/resolution.ts';
import { collect } from '../../platform/table.ts';
import { type Job, lookUntilMs } from '../send/job.ts';
import { lookUpOne } from '../send/lookup.ts';
import { openOperations, operationsOf } from '../store/list-operations.ts';

const RECENT_OPERATIONS = 500;

/**
 * Why this ticket is not this operation's, if that can be shown. A venue that cannot be read shows nothing, so until it
 * has shown the ticket's order, no cancel or amendment is sent to it.
 */
export async function otherOwnerOf(job: Job, operation: Operation, ticket: string): Promise<string | undefined> {
  const { context, account } = job;
  const { id, instruction } = operation;
  // On MT4, a close goes by the ticket of the order that opened its position.
  if (instruction.kind === 'close' && instruction.positionId === ticket) return undefined;

  const lists = await Promise.all([
    openOperations(context, account.id),
    collect(operationsOf(context, account.id, {}), RECENT_OPERATIONS),
  ]);
  const stored = lists.flat();
  const other = stored.find((one) => one.id !== id && ticketsOf(one).includes(ticket));
  if (other) return `it belongs to ${publicId('op', other.id)}`;

  const refs = await venueOf(context, account).refsOf?.(ticket, lookUntilMs(job));
  const owners = refs?.kind === 'read' ? refs.value.flatMap((ref) => idOfRef(account.id, ref) ?? []) : [];
  const lookup = await lookUpOne(job, { venueOrderId: ticket, sinceMs: acceptedAtMs(id) });
  // Where a venue nets, orders with tickets of their own share the position that has this order's ticket.
  const sharing = lookup.kind === 'found' ? stored.filter(({ report }) => report?.venueOrderId) : [];
  const owner = owners.find((one) => !sharing.some((sharer) => sharer.id === one));
  if (owner && !owners.includes(id)) return `it belongs to ${publicId('op', owner)}`;
  return lookup.kind === 'found' ? ticketMismatch(operation, lookup.report) : undefined;
}

function ticketsOf({ instruction, report, sentClose }: Operation): (string | undefined)[] {
  const borrowed =
    instruction.kind === 'close' ? [instruction.positionId, sentClose?.positionId, report?.positionId] : [];
  const tickets = [report, ...(report?.legs ?? [])].map((order) => order?.venueOrderId);
  // On MT4, the ticket in the answer to a close is the opening order's.
  return tickets.filter((ticket) => !borrowed.includes(ticket));
}
