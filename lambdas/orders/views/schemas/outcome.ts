import type * as operation from '../../../domain/operation.ts';
import { explained } from './common.ts';

export const Outcome = explained<operation.Outcome>(
  {
    applied: 'The venue confirmed it, or it was found there.',
    partial: "Part of the quantity has filled, or a batch's legs differ.",
    no_change: 'Nothing needed doing.',
    rejected: 'It is proven not to have happened. A fresh attempt needs a new key.',
    pending: 'It is accepted and waiting to be sent, or a liquidation is still at work.',
    unknown: 'It may have happened, and is being reconciled. Do not send it again under a new key.',
  },
  'What became of a call.',
).meta({ id: 'Outcome' });

export const RejectionReason = explained<operation.RejectionReason>(
  {
    venue_refused: 'The venue said no.',
    not_found_at_venue: 'Two complete lookups after the quiet period found no trace of it.',
    send_by_passed: 'It was still unsent at `sendBy`.',
    not_sent: 'A MetaTrader-style call could not be sent at once.',
    account_undeployed: 'The kill switch was thrown while it was queued.',
    canceled_before_send: 'A cancel reached it while it was queued.',
    duplicate_client_order_id: "Another order took a batch leg's id first.",
    order_filled: 'The target order had already filled.',
    target_gone: 'The target order or position was not there.',
    changed_since_approval: 'The order changed after a hook or a limit had allowed this change to it.',
    cancel_failed: "A replacement's old order was not canceled by it.",
    key_revoked: 'Its API key, or a key that this was narrowed from, was revoked before it was sent.',
    limit_exceeded: 'It was beyond a limit when its turn came.',
    position_changed: 'A close was lost or had to wait, and its position has since been reopened or changed side.',
    ended_unfilled: 'The order that was to close the position was canceled or expired with nothing filled.',
    resolved: 'An admin said so, with evidence, after the quiet period.',
  },
  'How a rejection is known.',
).meta({ id: 'RejectionReason' });
