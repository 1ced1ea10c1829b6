import type { Account } from '../../accounts/account.ts';
import { refuseOtherSymbols } from '../../accounts/allowed-symbols.ts';
import { venueOf } from '../../accounts/connection.ts';
import { type Access, allows } from '../../accounts/credentials/credential.ts';
import { hooksFor } from '../../accounts/hooks/hook.ts';
import { isStopped } from '../../accounts/kill-switch.ts';
import type { Limits } from '../../accounts/limits.ts';
import type { Organisation } from '../../accounts/organisation.ts';
import { readSymbolRule, type SymbolRule, sizeFault, venueSymbolOf } from '../../accounts/symbol-rules.ts';
import { type Amendment, effectOf, isProtective, nativeEffectOf, setsStopLoss } from '../../domain/amendment-effect.ts';
import type { Context } from '../../domain/context.ts';
import type { Cancel, Close, Instruction, Place } from '../../domain/instruction.ts';
import { type Levels, levelsOf, namedLevels, type Terms } from '../../domain/terms.ts';
import type { Decimal } from '../../platform/decimal.ts';
import { type Refusal, type RefusalCode, refuse, refuseField } from '../../platform/refusal.ts';
import type { Intent } from '../accept/admission.ts';
import type { Job } from '../send/job.ts';
import type { Holder } from './cumulative/holder.ts';
import { exitSymbols } from './exit-symbols.ts';
import { proposedOrder, refuseBeyondLimits } from './order-limits.ts';
import { ownerOf, refuseOthersWork } from './own-orders.ts';
import { consult } from './pretrade-hook.ts';
import { type BatchPlace, type ProposingCall, proposalView, termsBefore } from './proposal.ts';
import { passesAsReduction } from './reduction.ts';
import { addsStopLoss, effectAtVenue, isShown, removesStopLoss } from './stop-orders.ts';

/** Whose rules an instruction comes under. */
export interface Authority {
  account: Account;
  organisation: Organisation;
  /** The calling key's own. */
  keyLimits?: Limits;
  keyAccess?: Access;
  keyHolder?: Holder;
}

export interface Checked {
  kind: 'checked';
  /** With what routing must know of how it was judged. */
  instruction: Instruction;
  /** Asks the hooks. It is apart so that a batch can pass every other check before any hook hears of it. */
  askHooks(batch?: BatchPlace): Promise<Refusal | undefined>;
}

interface RiskCheck extends Authority {
  job: Job;
  call: ProposingCall;
  intent: Intent;
  /** Whose kill switch is thrown, if one is. */
  stopped?: 'account' | 'organisation';
  hooked: boolean;
}

const HOOK_DOWN: RefusalCode = 'pretrade_hook_failed';

/** Every instruction passes here, by whatever route. What is then queued passes `recheck` before it is sent. */
export async function checkRisk(
  context: Context,
  call: ProposingCall,
  intent: Intent,
  authority: Authority,
): Promise<Checked | Refusal> {
  const { account, organisation, keyHolder, keyAccess: access = 'read' } = authority;
  const owner = keyHolder && ownerOf(account, { ...keyHolder, access });
  const instruction = owner ? { ...intent.instruction, owner } : intent.instruction;
  const check: RiskCheck = {
    ...authority,
    job: { context, account, hurried: true },
    call,
    intent,
    stopped: isStopped(account) ? 'account' : isStopped(organisation) ? 'organisation' : undefined,
    hooked: hooksFor(organisation.hooks, account.id).length > 0,
  };
  // What the venue cannot tell at once is accepted, as it is judged again before it is sent.
  const foreign = owner && (await refuseOthersWork({ ...check.job, optional: true }, owner, instruction));
  if (foreign?.code === 'limit_exceeded') return foreign;
  if (instruction.kind === 'place') return checkOrder(check, instruction);
  return instruction.kind === 'amend' ? checkAmendment(check, instruction) : checkExit(check, instruction);
}

async function checkOrder(check: RiskCheck, stated: Instruction & Place): Promise<Checked | Refusal> {
  const { job, account, keyLimits, stopped, hooked } = check;
  const { terms, replaces } = stated;
  const rule = await readSymbolRule(job.context, account, terms.symbol);
  const order = { ...stated, venueSymbol: venueSymbolOf(terms.symbol, rule) };
  const skipsQuote = check.call.storesOnly && !check.call.inline;
  const refusal = stopped
    ? noNewExposure(stopped)
    : await refuseBeyondLimits(job, keyLimits, { ...proposedOrder(job, order, terms), skipsQuote });
  if ((refusal || hooked) && isShown(await addsStopLoss(job, order))) {
    return (
      (await refuseOtherSymbols(job.context, keyLimits, account, [terms.symbol])) ??
      refuseInvalidSize(rule, terms.quantity) ??
      checked({ ...order, onlyIfProtective: hooked || undefined }, hookAsker(check, terms, rule, HOOK_DOWN))
    );
  }
  const reduces = refusal && isShown(await passesAsReduction(job, refusal, order));
  return (
    (reduces ? undefined : refusal) ??
    refuseInvalidSize(rule, terms.quantity) ??
    checked(
      { ...order, approved: replaces && approvedOf(check, terms), onlyIfReducing: reduces || undefined },
      hookAsker(check, terms, rule),
    )
  );
}

async function checkAmendment(check: RiskCheck, amendment: Amendment): Promise<Checked | Refusal> {
  const { job, account, keyLimits, stopped, hooked } = check;
  const { quantity, stopLoss } = amendment.changes;
  const native = nativeEffectOf(venueOf(job.context, account), amendment);
  const limited = (keyLimits ?? account.limits) && effectOf(amendment, native, {}).changesEntry;
  if (!stopped && !hooked && !limited && !keyLimits?.symbols && !(quantity && account.profileId))
    return checked(amendment);

  const movesStop = stopLoss !== undefined || setsStopLoss(amendment, native);
  const current = await termsBefore(job, amendment, movesStop && (hooked || stopped !== undefined));
  // No hook is asked about this, so routing sends it only if the venue's levels show it to be protective.
  const unasked = { ...amendment, onlyIfProtective: hooked || undefined };
  if ('code' in current) return setsStopLoss(amendment, native) || !hooked ? checked(unasked) : current;

  const foreign = await refuseOtherSymbols(job.context, keyLimits, account, [current.symbol]);
  if (foreign) return foreign;
  const effect = await effectAtVenue(job, amendment, current);
  if (isProtective(effect) && !effect.changesTakeProfit) return checked(unasked);
  if (stopped && effect.changesEntry) return noNewExposure(stopped);
  if (effect.stopLoss === 'loosened' && !mayLoosen(check)) return needsManage(check);

  const terms = { ...current, ...namedLevels(amendment.changes, current) };
  const rule = await readSymbolRule(job.context, account, terms.symbol);
  // A hook has a say in the take-profit, but one that is down must not keep the stop-loss from going with it.
  if (isProtective(effect)) return checked(unasked, hookAsker(check, terms, rule, HOOK_DOWN));
  const ask = hookAsker(check, terms, rule);
  if (!effect.changesEntry) return checked(amendment, ask);
  return (
    (await refuseBeyondLimits(job, keyLimits, {
      terms,
      venueSymbol: venueSymbolOf(terms.symbol, rule),
      hasRelativePrice: native.price,
    })) ??
    refuseInvalidSize(rule, quantity) ??
    checked({ ...amendment, approved: approvedOf(check, terms) }, ask)
  );
}

/** No size and no hook stops a cancel or a close. */
async function checkExit(check: RiskCheck, exit: Instruction & (Cancel | Close)): Promise<Checked | Refusal> {
  const { job, account, keyLimits } = check;
  const reading = keyLimits?.symbols && (await exitSymbols(job, exit));
  const symbols = reading?.kind === 'read' ? reading.value : [];
  const known = symbols.filter((symbol) => symbol !== undefined);
  const foreign = await refuseOtherSymbols(job.context, keyLimits, account, known);
  if (foreign) return foreign;
  if (exit.kind === 'cancel' && !mayLoosen(check) && (await removesStopLoss(job, exit.target)))
    return needsManage(check);
  // It waits for the venue in the queue, where a refusal would leave it to the caller to ask again.
  const unchecked = reading?.kind === 'failed' || known.length < symbols.length;
  return checked(unchecked ? { ...exit, symbolUnchecked: true } : exit);
}

const checked = (instruction: Instruction, askHooks: Checked['askHooks'] = async () => undefined): Checked => ({
  kind: 'checked',
  instruction,
  askHooks,
});

const noNewExposure = (stopped: string): Refusal =>
  refuse('account_undeployed', `The ${stopped} is undeployed, and takes no new exposure.`);

const mayLoosen = ({ stopped, keyAccess = 'read' }: RiskCheck): boolean => !stopped || allows(keyAccess, 'manage');

const needsManage = ({ stopped }: RiskCheck): Refusal =>
  refuse(
    'forbidden',
    `The ${stopped} is undeployed, so whatever may widen or remove a stop-loss needs "manage" access. This key may give a tighter price, close or liquidate.`,
  );

function refuseInvalidSize(rule: SymbolRule | undefined, quantity: Decimal | undefined): Refusal | undefined {
  const fault = sizeFault(rule, quantity);
  return fault === undefined ? undefined : refuseField('quantity', fault);
}

/** The order may itself change before this change to it is sent, and the two must not add up to one never judged. */
const approvedOf = (
  { account, keyLimits, hooked }: RiskCheck,
  { quantity, limitPrice, stopPrice }: Levels,
): Levels | undefined =>
  hooked || keyLimits || account.limits ? levelsOf({ quantity, limitPrice, stopPrice }) : undefined;

function hookAsker(
  { job, call, intent, account, organisation }: RiskCheck,
  terms: Partial<Terms>,
  rule: SymbolRule | undefined,
  overlooked?: RefusalCode,
): Checked['askHooks'] {
  return async (batch) => {
    const data = proposalView(call, intent, { ...terms, symbol: rule?.alias ?? terms.symbol }, batch);
    const verdicts = hooksFor(organisation.hooks, account.id).map((hook) =>
      consult(job.context, account.orgId, hook, data),
    );
    return (await Promise.all(verdicts)).find((refusal) => refusal && refusal.code !== overlooked);
  };
}
