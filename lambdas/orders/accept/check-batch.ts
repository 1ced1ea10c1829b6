import { unlessDeleted } from '../../accounts/account.ts';
import { hooksFor } from '../../accounts/hooks/hook.ts';
import { SKIP_REASONS, type Skip } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import type { Call } from '../../idempotency/mutation.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { type FieldError, type Refusal, refuseFields } from '../../platform/refusal.ts';
import { excerpt } from '../../platform/text.ts';
import { ruleOnRequest } from '../risk/cumulative/on-acceptance.ts';
import type { Ruling } from '../risk/cumulative/ruling.ts';
import { type AdmissionState, type Admitted, checkIntent, type Intent } from './admission.ts';

/** Puts each leg of a batch through the checks of a single request, and decides what a refusal means for the rest. */

export const ON_REFUSAL = ['refuse', 'skip'] as const;

export interface LegIntent extends Intent {
  stage: number;
  /** Where the request gives this leg, as in `orders.3`. */
  path: string;
}

export interface BatchIntent {
  legs: LegIntent[];
  onRefusal?: (typeof ON_REFUSAL)[number];
  stopOnRejection?: boolean;
}

/** A leg that was refused, in a batch whose other legs go. */
export interface Skipped {
  kind: 'skipped';
  intent: Intent;
  skip: Skip;
}

export type CheckedLeg = Admitted | Skipped;

export interface CheckedBatch {
  kind: 'checked';
  legs: CheckedLeg[];
  /** What the cumulative limits need committed with the batch, given the id of each leg. */
  reservation: Ruling['writes'];
}

const HOOK_CALLS_AT_ONCE = 25;
/** The manifest has room for 3 KB a leg. */
const MAX_MESSAGE_CHARACTERS = 300;
const ACCOUNT_GONE: Skip = { reason: 'account_undeployed', message: 'The account has been deleted.' };
const POSITION_GONE: Skip = { reason: 'target_gone', message: 'There is no such open position.' };

/** Each leg as it was judged, or why the whole batch is refused. A dry run proposes nothing, so it asks no hook. */
export async function checkBatch(
  context: Context,
  call: Call,
  batch: BatchIntent,
  states: AdmissionState[],
  { dryRun = false } = {},
): Promise<CheckedBatch | Refusal> {
  const judged = await Promise.all(
    batch.legs.map(async (leg, index) => {
      const state = states[index] as AdmissionState;
      const checked = await checkIntent(context, call, leg, state);
      if (checked.kind !== 'refused') return checked;
      const gone = checked.code === 'not_found' && batch.onRefusal === 'skip' && whatHasGone(leg, state);
      return gone ? skipped(leg, gone) : skipOrRefuse(batch, index, checked);
    }),
  );
  const refusals = judged.filter((leg) => leg.kind === 'refused');
  const outright = refusals.find((refusal) => !fieldErrorsOf(refusal));
  if (outright) return outright;
  const errors = [
    ...repeatedNames(batch.legs),
    ...repeatedTargets(batch.legs),
    ...refusals.flatMap((refusal) => fieldErrorsOf(refusal) ?? []),
  ];
  if (errors.length > 0) return refuseFields(errors);

  const ruling = await ruleOnRequest(
    context,
    judged.map((leg) => (leg.kind === 'checked' ? leg : undefined)),
  );
  const ruled = judged.map((leg, index) => {
    const refusal = ruling.refusals[index];
    return refusal ? skipOrRefuse(batch, index, refusal) : leg;
  });
  const breach = ruled.find((leg) => leg.kind === 'refused');
  if (breach) return breach;

  const allowed = ruled.filter((leg) => leg.kind !== 'refused');
  const legs = dryRun ? allowed : await askHooks(batch, allowed, states);
  return Array.isArray(legs) ? { kind: 'checked', legs, reservation: ruling.writes } : legs;
}

/** A follower that has been deleted or stopped out is no fault in the request. */
function whatHasGone({ instruction }: Intent, { account }: AdmissionState): Skip | undefined {
  if (!account) return undefined;
  if (!unlessDeleted(account)) return ACCOUNT_GONE;
  return instruction.kind === 'amend' && 'positionId' in instruction.target ? POSITION_GONE : undefined;
}

const skipped = (intent: Intent, skip: Skip): Skipped => ({ kind: 'skipped', intent, skip });

const fieldErrorsOf = ({ facts }: Refusal): FieldError[] | undefined => facts?.errors as FieldError[] | undefined;

/** What one leg's refusal comes to: the leg is skipped, or the batch is refused in that leg's name. */
export function skipOrRefuse({ legs, onRefusal }: BatchIntent, index: number, refusal: Refusal): Skipped | Refusal {
  const intent = legs[index] as LegIntent;
  const reason = SKIP_REASONS.find((code) => code === refusal.code);
  if (reason && onRefusal === 'skip')
    return skipped(intent, { reason, message: excerpt(refusal.detail, MAX_MESSAGE_CHARACTERS) });

  const { path } = intent;
  const errors = fieldErrorsOf(refusal)?.map(({ field, message }) => ({ field: `${path}.${field}`, message }));
  if (errors) return refuseFields(errors);
  return { ...refusal, detail: `${path}: ${refusal.detail}`, facts: { ...refusal.facts, field: path } };
}

async function askHooks(
  batch: BatchIntent,
  admitted: CheckedLeg[],
  states: AdmissionState[],
): Promise<CheckedLeg[] | Refusal> {
  const legs = [...admitted];
  let veto: Refusal | undefined;
  async function ask(index: number): Promise<void> {
    const leg = legs[index];
    const refusal = veto || leg?.kind !== 'checked' ? undefined : await leg.askHooks({ index, size: legs.length });
    const verdict = refusal && skipOrRefuse(batch, index, refusal);
    if (verdict?.kind === 'refused') veto ??= verdict;
    else if (verdict) legs[index] = verdict;
  }
  await concurrently(byHooks(states), Infinity, (indexes) => concurrently(indexes, HOOK_CALLS_AT_ONCE, ask));
  return veto ?? legs;
}

/** The indexes of the legs that have the same hooks. Each group has its own slots, so a silent hook delays no other. */
function byHooks(states: AdmissionState[]): Iterable<number[]> {
  const hookIds = states.map(({ account, organisation }) =>
    hooksFor(organisation.hooks, account?.id ?? '').map(({ id }) => id),
  );
  return Map.groupBy(hookIds.keys(), (index) => hookIds[index]?.join()).values();
}

function* repeatedNames(legs: LegIntent[]): Generator<FieldError> {
  const firstUse = new Map<string, string>();
  for (const { accountId, clientOrderId, path } of legs) {
    if (clientOrderId === undefined) continue;
    const first = firstUse.get(accountId + clientOrderId);
    if (first) yield { field: `${path}.clientOrderId`, message: `is also that of ${first}, on the same account` };
    else firstUse.set(accountId + clientOrderId, path);
  }
}

/** The legs of a stage go at once. Two closes would each see the whole position, and two amendments could end either way. */
function* repeatedTargets(legs: LegIntent[]): Generator<FieldError> {
  const firstUse = new Map<string, string>();
  for (const { accountId, instruction, stage, path } of legs) {
    if (instruction.kind === 'place') continue;
    const target = instruction.kind === 'close' ? { positionId: instruction.positionId } : instruction.target;
    const use = JSON.stringify([accountId, stage, instruction.kind, target]);
    const first = firstUse.get(use);
    if (first) yield { field: path, message: `has the same action and target as ${first}, so it needs another stage` };
    else firstUse.set(use, path);
  }
}
