import type { Account } from '../../accounts/account.ts';
import type { Operation } from '../../domain/operation.ts';
import { DEFAULT_SEND_WITHIN_MS, MAX_SEND_WITHIN_MS, RESEND_WITHIN_MS } from '../../platform/timing.ts';
import { sendWithinMs } from '../send/pacing.ts';
import type { Intent } from './admission.ts';

/** How long an operation may wait to be sent, if its caller gives no `sendBy`. */
export interface SendWindow {
  usualMs: number;
  /** For an order that is sent again if it is lost. */
  resendMs: number;
}

const ALONE: SendWindow = { usualMs: DEFAULT_SEND_WITHIN_MS, resendMs: RESEND_WITHIN_MS };

/** A `/v1` close and a stop-loss must outwait a short outage, and the proof that an earlier request was lost. */
const isPatient = ({ instruction, ifLost, setsStop = false }: Intent): boolean =>
  ifLost === 'resend' || (instruction.kind === 'close' && ifLost !== undefined) || setsStop;

export function deadlinesOf(
  intent: Intent,
  nowMs: number,
  { usualMs, resendMs }: SendWindow = ALONE,
): Pick<Operation, 'sendByMs' | 'lapsesAtMs' | 'resends'> {
  const { instruction, sendByMs, ifLost, setsStop } = intent;
  const patientMs = instruction.kind === 'place' ? resendMs : Math.max(usualMs, RESEND_WITHIN_MS);
  return {
    // A cancel is wanted however late it comes.
    sendByMs:
      sendByMs ?? (instruction.kind === 'cancel' ? undefined : nowMs + (isPatient(intent) ? patientMs : usualMs)),
    lapsesAtMs: sendByMs === undefined && setsStop ? nowMs + usualMs : undefined,
    resends: ifLost === 'resend' || undefined,
  };
}

/** One window for all of a batch's legs, set by the busiest account, as a later stage may have to wait for it. */
export function batchWindow(legs: { intent: Intent; account: Account }[], stageCount: number): SendWindow {
  const counts = new Map<string, number>();
  for (const { account } of legs) counts.set(account.id, (counts.get(account.id) ?? 0) + 1);
  const needsMs = legs.map(({ account }) =>
    sendWithinMs(account, stageCount > 1 ? legs.length : (counts.get(account.id) ?? 0), stageCount),
  );
  const withinMs = (extraMs: number): number => Math.min(Math.max(0, ...needsMs) + extraMs, MAX_SEND_WITHIN_MS);
  // A later stage has to outwait the resending of an earlier one.
  const outwaits = stageCount > 1 && legs.some(({ intent }) => isPatient(intent));
  return { usualMs: withinMs(outwaits ? RESEND_WITHIN_MS : 0), resendMs: withinMs(RESEND_WITHIN_MS) };
}
