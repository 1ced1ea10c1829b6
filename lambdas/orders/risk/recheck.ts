import { type Account, requireAccount } from '../../accounts/account.ts';
import { refuseOtherSymbols } from '../../accounts/allowed-symbols.ts';
import { allows, type Grant, hasExpired, isRevoked, readCredential } from '../../accounts/credentials/credential.ts';
import { isStopped } from '../../accounts/kill-switch.ts';
import { readOrganisation } from '../../accounts/organisation.ts';
import { readSymbolRule, type SymbolRule, sizeFault } from '../../accounts/symbol-rules.ts';
import { type Amendment, isProtective } from '../../domain/amendment-effect.ts';
import { type Conclusion, noChange, rejected } from '../../domain/conclusion.ts';
import type { Cancel, Close, Instruction, Owner } from '../../domain/instruction.ts';
import { currentTerms, isFlattening, isOrder, type Operation, type Order } from '../../domain/operation.ts';
import type { Report } from '../../domain/report.ts';
import { namedLevels, type Terms, withChanges } from '../../domain/terms.ts';
import type { Command } from '../../domain/venue.ts';
import type { Decimal } from '../../platform/decimal.ts';
import type { Refusal } from '../../platform/refusal.ts';
import { unapproved } from '../send/instructions/handler.ts';
import type { Job } from '../send/job.ts';
import { readReplacement } from '../store/last-change.ts';
import { readOperation } from '../store/operation-store.ts';
import { exitSymbols } from './exit-symbols.ts';
import { proposedOrder, refuseBeyondLimits } from './order-limits.ts';
import { ownerFor, refuseOthersWork } from './own-orders.ts';
import { passesAsReduction } from './reduction.ts';
import { addsStopLoss, effectAtVenue, removesStopLoss } from './stop-orders.ts';

const WAITING = { kind: 'waiting' } as const;

/** It waits if it cannot be judged until the venue answers. */
type Objection = Conclusion | typeof WAITING | undefined;

const SWITCHED_OFF = rejected(
  'account_undeployed',
  'The account or its organisation was undeployed before this was sent.',
);
const NEEDS_MANAGE = rejected(
  'account_undeployed',
  'The account or its organisation was undeployed, so widening or removing a stop-loss needs "manage" access.',
);
const REVOKED = rejected('key_revoked', 'The API key that asked for this was revoked before it was sent.');
const EXPIRED = rejected('key_expired', 'The API key that asked for this expired before it was sent.');
const NOT_PROTECTIVE = rejected(
  'changed_since_approval',
  'This does more than add or tighten a stop-loss, so a pre-trade hook must allow it first. Ask again.',
);

const LAPSED = rejected(
  'send_by_passed',
  'Not sent in time. Only a stop-loss that is added or tightened waits longer.',
);

/** Any refusal but `limit_exceeded` says that the venue could not be read. */
const beyond = (refusal: Refusal | undefined): Objection =>
  refusal && (refusal.code === 'limit_exceeded' ? rejected('limit_exceeded', refusal.detail) : WAITING);

async function beyondLimits(
  job: Job,
  { account, grant }: Rules,
  { id, instruction }: Operation,
  terms: Partial<Terms>,
): Promise<Objection> {
  const asking = { ...job, account, hurried: true };
  const order = { ...proposedOrder(job, instruction, terms), isQueued: true };
  const refusal = await refuseBeyondLimits(asking, grant?.limits, order);
  if (!refusal || instruction.kind !== 'place') return beyond(refusal);
  const reduces = await passesAsReduction(asking, refusal, instruction, id);
  if (reduces.kind === 'failed') return WAITING;
  return reduces.value ? undefined : beyond(refusal);
}

async function othersWork(job: Job, { owner }: Rules, instruction: Instruction, target?: Report): Promise<Objection> {
  return owner && beyond(await refuseOthersWork({ ...job, hurried: true }, owner, instruction, target));
}

function misfit(rule: SymbolRule | undefined, quantity: Decimal | undefined): Objection {
  const fault = sizeFault(rule, quantity);
  return fault === undefined ? undefined : rejected('limit_exceeded', `The quantity ${fault}.`);
}

/**
 * Why a queued operation may no longer go, if it may not. It is read afresh for each attempt, as a batch may be many
 * seconds into its legs when a switch is thrown, a key revoked or a limit lowered. An amendment is judged only with its
 * prepared `command`, as what it does shows only beside the venue's own levels.
 */
export async function recheck(job: Job, operation: Operation, command?: Command): Promise<Objection> {
  const { instruction, progress } = operation;
  if (isOrder(operation)) return recheckOrder(job, operation);
  if (instruction.kind === 'amend')
    return command?.kind === 'amend' ? recheckAmendment(job, operation, instruction, command.current) : undefined;
  if (instruction.kind === 'cancel' && instruction.forReplacement) return recheckReplacement(job, operation);
  // A cancel that may have arrived is carried through, as nothing else would end it.
  if (progress.state !== 'queued') return undefined;
  // Cancel-all and liquidate were judged as a whole when they were accepted.
  return instruction.kind === 'place' || isFlattening(operation) ? undefined : recheckExit(job, operation, instruction);
}

/** The rules that an operation comes under, as they stand. */
interface Rules {
  account: Account;
  /** Absent where IAM, not an API key, authorised the call. */
  grant?: Grant;
  /** Set under `ownOrdersOnly`. */
  owner?: Owner;
  stopped: boolean;
  revoked: boolean;
  expired: boolean;
}

/** One DynamoDB call, and a second for the ancestors of a narrowed token. */
async function readRules({ context, account: { id: accountId } }: Job, operation: Operation): Promise<Rules> {
  const { orgId, by } = operation;
  const [account, organisation, credential] = await Promise.all([
    requireAccount(context, orgId, accountId),
    readOrganisation(context, orgId),
    by.credentialId === undefined ? undefined : readCredential(context, orgId, by.credentialId),
  ]);
  return {
    account,
    grant: credential?.grant,
    owner: operation.instruction.owner ?? ownerFor(account, credential),
    stopped: [account, organisation].some((one) => isStopped(one, operation)),
    revoked: by.credentialId !== undefined && (await isRevoked(context, orgId, credential)),
    expired: credential !== undefined && hasExpired(context, credential.grant),
  };
}

const mayLoosen = ({ stopped, grant }: Rules): boolean => !stopped || allows(grant?.access ?? 'own', 'manage');

async function recheckOrder(job: Job, order: Order): Promise<Objection> {
  const objection =
    (await orderObjection(job, order)) ?? (order.instruction.onlyIfProtective ? NOT_PROTECTIVE : undefined);
  if (!objection) return undefined;
  const protective = await addsStopLoss(job, order.instruction);
  if (protective.kind === 'failed') return WAITING;
  return protective.value ? undefined : objection;
}

async function orderObjection(job: Job, order: Order): Promise<Objection> {
  const { context } = job;
  const { replaces, terms: stated } = order.instruction;
  const [rules, rule, old] = await Promise.all([
    readRules(job, order),
    readSymbolRule(context, job.account, stated.symbol),
    replaces && readOperation(context, replaces.orderId),
  ]);
  if (rules.stopped) return SWITCHED_OFF;
  if (rules.revoked) return REVOKED;
  if (rules.expired) return EXPIRED;
  // The old order may have been amended since, and its replacement takes that over.
  const terms = replaces && isOrder(old) ? withChanges(currentTerms(old), replaces.changes) : stated;
  return (
    (await othersWork(job, rules, order.instruction)) ??
    misfit(rule, terms.quantity) ??
    (await beyondLimits(job, rules, order, terms)) ??
    (replaces && unapproved(order.instruction, terms))
  );
}

/** Alone, the cancel of a replace would take away an order that was meant to stay. So it is judged as its new order. */
async function recheckReplacement(job: Job, cancel: Operation): Promise<Objection> {
  const order = await readReplacement(job.context, cancel);
  if (!order) return rejected('cancel_failed', 'The new order was rejected, so the old one was left as it is.');
  const { progress, verdict } = order;
  // Whoever cancels the new order wants neither.
  return progress.state === 'rejected' && progress.reason !== 'canceled_before_send'
    ? rejected(progress.reason, verdict?.message ?? 'The new order was rejected.')
    : recheckOrder(job, order);
}

async function recheckAmendment(
  job: Job,
  operation: Operation,
  amendment: Amendment,
  target: Report,
): Promise<Objection> {
  const { context } = job;
  const { terms: current = {} } = target;
  const { quantity } = amendment.changes;
  const [rules, rule] = await Promise.all([
    readRules(job, operation),
    quantity ? readSymbolRule(context, job.account, current.symbol) : undefined,
  ]);
  const { account, grant, stopped, revoked, expired } = rules;
  const others = await othersWork(job, rules, amendment, target);
  if (others) return others;
  const hasLapsed = context.clock.nowMs() >= (operation.lapsesAtMs ?? Infinity);
  const isRestricted = stopped || revoked || expired || account.limits || grant?.limits || rule;
  if (!isRestricted && !amendment.onlyIfProtective && !hasLapsed) return undefined;

  const foreign = await refuseOtherSymbols(context, grant?.limits, account, [current.symbol]);
  if (foreign) return beyond(foreign);
  const effect = await effectAtVenue(job, amendment, current);
  if (isProtective(effect)) return undefined;
  if (effect.inDoubt) return WAITING;
  if (hasLapsed) return LAPSED;
  if (stopped && effect.changesEntry) return SWITCHED_OFF;
  if (effect.stopLoss === 'loosened' && !mayLoosen(rules)) return NEEDS_MANAGE;
  if (revoked) return REVOKED;
  if (expired) return EXPIRED;
  if (amendment.onlyIfProtective) return NOT_PROTECTIVE;
  if (!effect.changesEntry) return undefined;
  const terms = { ...current, ...namedLevels(amendment.changes, current) };
  return misfit(rule, quantity) ?? beyondLimits(job, rules, operation, terms);
}

/** Neither the end of its key nor a limit on size stops an exit. `withinOwnShare` holds a close to `ownOrdersOnly`. */
async function recheckExit(job: Job, operation: Operation, exit: Instruction & (Cancel | Close)): Promise<Objection> {
  if (exit.kind === 'close' && !exit.symbolUnchecked) return undefined;
  const rules = await readRules(job, operation);
  if (exit.symbolUnchecked) {
    const symbols = await exitSymbols(job, exit);
    if (symbols.kind === 'failed') return WAITING;
    if (exit.kind === 'close' && symbols.value[0] === undefined) return noChange('The position is not open.');
    if (symbols.value.includes(undefined)) return rejected('target_gone', 'The venue shows no such order or position.');
    const foreign = await refuseOtherSymbols(job.context, rules.grant?.limits, rules.account, symbols.value);
    if (foreign) return beyond(foreign);
  }
  if (exit.kind === 'close') return undefined;
  const others = await othersWork(job, rules, exit);
  if (others) return others;
  return !mayLoosen(rules) && (await removesStopLoss(job, exit.target)) ? NEEDS_MANAGE : undefined;
}
