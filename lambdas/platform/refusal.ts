export type RefusalCode =
  | 'validation_failed'
  | 'invalid_json'
  | 'invalid_actor'
  | 'invalid_reason'
  | 'invalid_idempotency_key'
  | 'idempotency_key_required'
  | 'unauthorized'
  | 'forbidden'
  | 'limit_exceeded'
  | 'pretrade_hook_refused'
  | 'pretrade_hook_failed'
  | 'not_found'
  | 'account_undeployed'
  | 'duplicate_account'
  | 'operations_open'
  | 'profile_in_use'
  | 'last_admin_key'
  | 'idempotency_conflict'
  | 'idempotency_in_flight'
  | 'idempotency_key_expired'
  | 'idempotency_key_voided'
  | 'duplicate_client_order_id'
  | 'unresolved_duplicate'
  | 'replace_in_progress'
  | 'not_unknown'
  | 'quiet_period'
  | 'cursor_expired'
  | 'body_too_large'
  | 'request_expired'
  | 'venue_login_failed'
  | 'venue_unreachable'
  | 'rate_limited';

/** A request that was turned away. It took no effect and left its key as it found it. */
export interface Refusal {
  kind: 'refused';
  code: RefusalCode;
  detail: string;
  /** Further members of the problem document. */
  facts?: Record<string, unknown>;
  retryAfterMs?: number;
}

export interface FieldError {
  field: string;
  message: string;
}

export const refuse = (code: RefusalCode, detail: string, facts?: Refusal['facts']): Refusal => ({
  kind: 'refused',
  code,
  detail,
  facts,
});

const MAX_ERRORS = 20;

export function refuseFields(all: FieldError[]): Refusal {
  const errors = all.slice(0, MAX_ERRORS);
  return refuse('validation_failed', errors.map(({ field, message }) => `${field}: ${message}`).join('; '), { errors });
}

export const refuseField = (field: string, message: string): Refusal => refuseFields([{ field, message }]);

export const notFound = (thing: string): Refusal => refuse('not_found', `No such ${thing}.`);
