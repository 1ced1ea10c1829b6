import type { Intent, Restriction, Terms } from './evidence.ts';
import { isKind, type Operation, type Records } from './records.ts';
import { termsOf } from './terms.ts';
import { type Violations, violation } from './violation.ts';

/** Bots only ever move a stop-loss closer, so an amendment tightens it unless a later one has come first. */
export function tightens(records: Records, { wish, askedAtMs }: Intent): boolean {
  if (wish.kind !== 'amend' || Object.keys(wish.changes).join() !== 'stopLoss') return false;
  // Where an account nets, other orders set the position's stop-loss too.
  if (records.evidence.platform === 'netting') return false;
  return !records
    .actingOn(wish.target, 'amend')
    .some(
      ({ intent, instruction }) =>
        intent.wish !== wish && intent.askedAtMs >= askedAtMs && instruction.changes.stopLoss,
    );
}

/** At Alpaca a stop order that would only reduce a position is a stop-loss. Whether these terms were one, at each size since. */
export function protections(
  { evidence, history }: Records,
  terms: Terms | undefined,
  { askedAtMs }: Intent,
): boolean[] {
  if (evidence.platform !== 'alpaca' || terms?.stopPrice === undefined) return [];
  const sizes = history.sizesShown(terms.symbol, askedAtMs - evidence.settleAfterMs, evidence.nowMs);
  return sizes.map((size) => (terms.side === 'sell' ? size : -size) >= terms.quantity);
}

export const mayProtect = (records: Records, terms: Terms | undefined, intent: Intent): boolean =>
  protections(records, terms, intent).includes(true);

/** Whether it is surely a way of getting out. */
function isExit(records: Records, intent: Intent): boolean {
  const { wish, credential } = intent;
  // To cancel a stop-loss is not to get out, and a token may not do it under a kill switch.
  if (wish.kind === 'cancel')
    return credential === 'owner' || !mayProtect(records, records.history.order(wish.target), intent);
  return !['place', 'batch', 'replace', 'amend'].includes(wish.kind) || tightens(records, intent);
}

const breaches = ({ limits = {} }: Restriction, terms: Terms | undefined): boolean =>
  terms !== undefined &&
  (limits.symbols?.includes(terms.symbol) === false || terms.quantity > (limits.maxQuantity ?? Infinity));

/** The orders that an intent would make or change, as a limit sees them. */
function termsAsked(records: Records, { wish }: Intent): (Terms | undefined)[] {
  if (wish.kind === 'place') return [wish.terms];
  if (wish.kind === 'batch') return wish.legs.map(({ terms }) => terms);
  if (wish.kind !== 'amend' && wish.kind !== 'replace') return [];
  const { view } = records.withRef(wish.target) ?? {};
  const olds = [records.history.order(wish.target), termsOf(records, records.withRef(wish.target))];
  return olds.map(
    (old) => old && { ...old, quantity: Math.max(Number(view?.order?.quantity), old.quantity), ...wish.changes },
  );
}

/** Whether a restriction of this kind had been asked for by `byMs`, and has a say over this intent. */
export function mayStop(records: Records, reason: Restriction['reason'], intent: Intent, byMs: number): boolean {
  if (isExit(records, intent) || (reason === 'key_revoked' && intent.credential !== 'token')) return false;
  // Whether a cumulative limit refuses too much is found afterwards, by spending what is left of it.
  if (reason === 'limit_exceeded' && records.evidence.cumulative) return true;
  return records.evidence.restrictions.some(
    (restriction) =>
      restriction.reason === reason &&
      restriction.askedAtMs <= byMs &&
      (!restriction.limits || termsAsked(records, intent).some((terms) => breaches(restriction, terms))),
  );
}

function mustStop(records: Records, restriction: Restriction, operation: Operation): boolean {
  const { credential } = operation.intent;
  if (restriction.reason === 'key_revoked' && credential !== 'token') return false;
  if (!isKind(operation, 'amend')) {
    const terms = termsOf(records, operation);
    const isBare = isKind(operation, 'place') && !terms?.stopLoss && !terms?.takeProfit;
    if (isBare && mayProtect(records, terms, operation.intent)) return false;
    return restriction.limits ? breaches(restriction, terms) : terms !== undefined;
  }
  const { limitPrice, stopPrice, quantity, stopLoss } = operation.instruction.changes;
  const order = records.history.order(operation.instruction.target);
  // Bots move a stop price towards the market too, which tightens a stop-loss.
  const movesEntryStop =
    stopPrice !== undefined && !mayProtect(records, order && { ...order, quantity: 1 }, operation.intent);
  const ofEntry = (limitPrice ?? quantity) !== undefined || movesEntryStop;
  if (!restriction.limits) return ofEntry || (credential === 'token' && takesOffAStop(records, operation, stopLoss));
  return ofEntry && order !== undefined && breaches(restriction, { ...order, quantity: quantity ?? 0 });
}

function takesOffAStop({ evidence: { ledger } }: Records, { arrivals }: Operation, stopLoss?: number): boolean {
  const own = ledger.levelChanges.filter(({ arrival }) => arrivals.some((one) => one === ledger.arrivals[arrival]));
  return stopLoss === 0 && own.some(({ before }) => before.stopLoss !== undefined);
}

/** What is set, holds: for whatever is asked after it, and for whatever was still queued. */
export function* restrictionViolations(records: Records, operation: Operation): Violations {
  const { restrictions, flightMs, skewMs } = records.evidence;
  for (const restriction of restrictions) {
    const { reason, askedAtMs, answeredAtMs, liftedAtMs } = restriction;
    // What a kill switch finds queued stays stopped, however soon the switch is lifted.
    const untilMs = operation.acceptedByMs < askedAtMs - 2 * skewMs ? Infinity : liftedAtMs;
    const askedAfter = operation.intent.askedAtMs > answeredAtMs;
    const fromMs = askedAfter ? answeredAtMs : answeredAtMs + flightMs;
    const arrival = operation.arrivals.find(({ atMs }) => atMs > fromMs && atMs < untilMs);
    if (arrival && mustStop(records, restriction, operation))
      yield violation('guard passed', `${askedAfter ? 'a new' : 'a queued'} request went despite ${reason}`, arrival);
  }
}

/** The refusals that a bot can earn by what it does with its keys, or by getting in another's way. */
const EARNED = [
  'idempotency_conflict',
  'idempotency_in_flight',
  'idempotency_key_voided',
  'idempotency_key_expired',
  'duplicate_client_order_id',
  'unresolved_duplicate',
  'replace_in_progress',
];

/** A request is refused only with cause, and a request to get out is not held up. */
export function* refusalViolations(records: Records, intent: Intent): Violations {
  for (const { status, view, heardAtMs, after } of intent.heard) {
    const { code = '' } = view;
    if (status < 400 || status === 424 || after === 'misuse' || hasCause(records, intent, code, heardAtMs)) continue;
    yield violation(
      isExit(records, intent) ? 'exit dropped' : 'false reason',
      `${intent.wish.kind} refused as ${code}`,
      view,
    );
  }
}

function hasCause(records: Records, intent: Intent, code: string, byMs: number): boolean {
  const { restrictions, skewMs } = records.evidence;
  switch (code) {
    case 'account_undeployed':
    case 'limit_exceeded':
      return mayStop(records, code, intent, byMs);
    case 'rate_limited':
    case 'venue_unreachable':
      return records.evidence.cumulative !== undefined && !isExit(records, intent);
    case 'forbidden':
      return intent.credential === 'token' && mayStop(records, 'account_undeployed', intent, byMs);
    case 'unauthorized':
      return (
        intent.credential === 'token' &&
        restrictions.some((one) => one.reason === 'key_revoked' && one.askedAtMs <= byMs)
      );
    case 'pretrade_hook_failed':
      return !isExit(records, intent);
    case 'not_found': {
      const { wish, askedAtMs } = intent;
      return wish.kind === 'amend' && !!wish.positionId && !records.history.stood(wish.positionId, askedAtMs, byMs);
    }
    case 'request_expired':
      return byMs + skewMs >= (intent.sendByMs ?? Infinity);
    default:
      return EARNED.includes(code);
  }
}
