import type { Records } from './records.ts';
import { type Violations, violation } from './violation.ts';

const MINUTE_MS = 60_000;

/** In no minute does Orderonce's own work pass the account's rate limit. */
export function* rateViolations({ evidence }: Records): Violations {
  const { requestsPerMinute = Infinity, ownRequestsAtMs = [] } = evidence;
  const fromMs = ownRequestsAtMs.find(
    (atMs, index) => (ownRequestsAtMs[index + requestsPerMinute] ?? Infinity) < atMs + MINUTE_MS,
  );
  if (fromMs !== undefined)
    yield violation('over limit', "Orderonce's own work passed the rate limit", { requestsPerMinute, fromMs });
}

/** The breaker lets go once the broker answers again. */
export function* breakerViolations({ evidence }: Records): Violations {
  if (evidence.connectionState === 'down') yield violation('unsettled', 'the account is still down');
}
