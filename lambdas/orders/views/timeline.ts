import type { Attribution } from '../../domain/attribution.ts';
import { type Fill, timeMsOf } from '../../domain/fill.ts';
import { stepsOf } from '../../domain/history.ts';
import { acceptedAtMs, correctionId, publicId, refOf } from '../../domain/id.ts';
import type { Instruction } from '../../domain/instruction.ts';
import { carriesRef, type Operation, type Step } from '../../domain/operation.ts';
import { executionName } from '../../domain/workflows.ts';
import { isoTime } from '../../platform/clock.ts';
import type { TimelineEntryView } from './schemas.ts';

/** All that has happened to these operations, oldest first. */
export function timelineView(operations: Operation[], exits: Fill[]): TimelineEntryView[] {
  const entries = operations.flatMap(entriesOf);
  // The broker's clock may be behind ours, and no position is left before it is opened.
  const openedAt = entries.find(({ type }) => type === 'execution')?.time ?? '';
  const all = [...entries, ...exits.map((fill) => exitEntry(fill, Date.parse(openedAt) || 0))];
  return all.sort((left, right) => Date.parse(left.time) - Date.parse(right.time));
}

const EXITS: Partial<Record<Fill['cause'], string>> = {
  stop_loss: 'Its stop-loss',
  take_profit: 'Its take-profit',
  stop_out: "The broker's stop-out",
};

const exitEntry = (fill: Fill, notBeforeMs: number): TimelineEntryView => ({
  time: isoTime(Math.max(timeMsOf(fill), notBeforeMs)),
  type: 'exit',
  operationId: publicId('op', fill.orderId ?? ''),
  message: `${EXITS[fill.cause] ?? 'A trade made outside Orderonce'} closed ${fill.quantity} at ${fill.price}.${fill.busted ? ' The venue took that back.' : ''}`,
  id: fill.id,
});

function entriesOf(operation: Operation): TimelineEntryView[] {
  const { id, by, instruction, report } = operation;
  const operationId = publicId('op', id);
  const accepted = {
    time: isoTime(acceptedAtMs(id)),
    type: 'accepted',
    message: `${askerOf(by)} asked to ${asked(instruction)}.${by.reason ? ` Reason: ${by.reason}` : ''}`,
    id: by.idempotencyKey,
  } as const;
  const steps = stepsOf(operation).map((step) => ({
    time: isoTime(step.atMs),
    type: step.type,
    message: told(step),
    id: idOf(operation, step),
  }));
  const executions = (report?.executions ?? []).map(({ id: executionId, quantity, price, time = '' }) => ({
    // The broker's clock may be behind ours, and nothing trades before it is sent.
    time: isoTime(Math.max(Date.parse(time) || 0, operation.attemptedAtMs ?? acceptedAtMs(id))),
    type: 'execution' as const,
    message: `The venue filled ${quantity} at ${price}.`,
    id: executionId,
  }));
  return [accepted, ...steps, ...executions].map((entry) => ({ ...entry, operationId }));
}

/** `unknown` is the actor of a request with no `X-Actor`. */
const askerOf = ({ actor, credentialId }: Attribution): string =>
  actor === 'unknown' && credentialId ? `API key ${credentialId}` : actor;

function asked(instruction: Instruction): string {
  switch (instruction.kind) {
    case 'place': {
      const { side, quantity, notional, symbol, type } = instruction.terms;
      return `${instruction.replaces ? 'replace it, and ' : ''}${side} ${quantity ?? `${notional} worth of`} ${symbol} (${type})`;
    }
    case 'cancel':
      return 'cancel it';
    case 'amend':
      return `amend it (${Object.entries(instruction.changes)
        .map((change) => change.join(' '))
        .join(', ')})`;
    case 'close':
      return `close ${instruction.quantity ?? 'all'} of position ${instruction.positionId}`;
  }
}

function told({ type, outcome, status, filledQuantity = '0', note = '' }: Step): string {
  const order = `${status}${filledQuantity === '0' || status === 'filled' ? '' : `, with ${filledQuantity} filled`}`;
  const standing = `The outcome is ${outcome}${status && status !== outcome ? `: ${order}` : ''}.`;
  const opening: Record<Step['type'], string> = {
    sent: 'Sent to the venue.',
    requeued: 'It is queued to be sent again.',
    unknown: note ? 'The outcome is unknown:' : 'The outcome is unknown.',
    settled: standing,
    reconciled: standing,
    resolved: standing,
    updated: `It is now ${order}.`,
    missing: 'The venue has stopped showing it, and has not said how it ended.',
    corrected: `The venue contradicted what had been final. ${standing}`,
  };
  return `${opening[type]} ${note}`.trim();
}

/** The id that the step brings into the story. */
function idOf(operation: Operation, { type, atMs }: Step): string | undefined {
  switch (type) {
    case 'sent':
      return carriesRef(operation) ? refOf(operation.id) : undefined;
    case 'unknown':
      return executionName(publicId('op', operation.id), atMs);
    case 'corrected':
      return correctionId(operation.id, atMs);
    case 'settled':
    case 'reconciled':
      return operation.report?.venueOrderId;
    default:
      return undefined;
  }
}
