import { contractSizeAt, USUAL_PRICE } from '../load/market.ts';
import type { Intent, Restriction, Terms } from './evidence.ts';
import { sumOf } from './history.ts';
import { mayBeOthers } from './ownership.ts';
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

/** The market only ever leaves its usual price for an instant, in which nobody reads a quote. */
function notionalOf({ evidence }: Records, { side, quantity, limitPrice, stopPrice = 0 }: Terms): number {
  const price = side === 'buy' && limitPrice ? limitPrice : Math.max(USUAL_PRICE, limitPrice ?? 0, stopPrice);
  return quantity * price * contractSizeAt(evidence.platform);
}

/** Amendments move a price by cents, so an order's value when it was judged is known only to within this share. */
const VALUE_DOUBT = 0.002;

const breaches = (
  records: Records,
  { limits = {} }: Restriction,
  terms: Terms | undefined,
  doubt = -VALUE_DOUBT,
): boolean =>
  terms !== undefined &&
  (limits.symbols?.includes(terms.symbol) === false ||
    terms.quantity > (limits.maxQuantity ?? Infinity) ||
    notionalOf(records, terms) * (1 + doubt) > (limits.maxNotional ?? Infinity));

/** Whether the other side has filled enough for this order to have been seen as only lessening the position. */
const mayReduce = ({ evidence }: Records, terms: Terms | undefined): boolean =>
  terms !== undefined &&
  sumOf(evidence.ledger.fills.filter(({ symbol, side }) => symbol === terms.symbol && side !== terms.side)) >=
    terms.quantity;

/** Only the token is ever revoked, or expires. */
const spares = (reason: Restriction['reason'], { credential }: Intent): boolean =>
  reason.startsWith('key_') && credential !== 'token';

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
  if (reason === 'limit_exceeded' && mayBeOthers(records, intent)) return true;
  if (isExit(records, intent) || spares(reason, intent)) return false;
  // Whether a cumulative limit refuses too much is found afterwards, by spending what is left of it.
  if (reason === 'limit_exceeded' && records.evidence.cumulative) return true;
  return records.evidence.restrictions.some(
    (restriction) =>
      restriction.reason === reason &&
      restriction.askedAtMs <= byMs &&
      (!restriction.limits ||
        termsAsked(records, intent).some((terms) => breaches(records, restriction, terms, VALUE_DOUBT))),
  );
}

function mustStop(records: Records, restriction: Restriction, operation: Operation): boolean {
  const { credential } = operation.intent;
  if (spares(restriction.reason, operation.intent)) return false;
  if (!isKind(operation, 'amend')) {
    const terms = termsOf(records, operation);
    const isBare = isKind(operation, 'place') && !terms?.stopLoss && !terms?.takeProfit;
    if (isBare && mayProtect(records, terms, operation.intent)) return false;
    if (isBare && restriction.limits?.maxNotional && mayReduce(records, terms)) return false;
    return restriction.limits ? breaches(records, restriction, terms) : terms !== undefined;
  }
  const { limitPrice, stopPrice, quantity, stopLoss } = operation.instruction.changes;
  const order = records.history.order(operation.instruction.target);
  // Bots move a stop price towards the market too, which tightens a stop-loss.
  const movesEntryStop =
    stopPrice !== undefined && !mayProtect(records, order && { ...order, quantity: 1 }, operation.intent);
  const ofEntry = (limitPrice ?? quantity) !== undefined || movesEntryStop;
  if (!restriction.limits) return ofEntry || (credential === 'token' && takesOffAStop(records, operation, stopLoss));
  return ofEntry && order !== undefined && breaches(records, restriction, { ...order, quantity: quantity ?? 0 });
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
      return (
        (records.evidence.cumulative !== undefined || restrictions.some(({ limits }) => limits?.maxNotional)) &&
        !isExit(records, intent)
      );
    case 'forbidden':
      return intent.credential === 'token' && mayStop(records, 'account_undeployed', intent, byMs);
    case 'unauthorized':
      return (
        intent.credential === 'token' &&
        restrictions.some((one) => one.reason.startsWith('key_') && one.askedAtMs <= byMs)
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
