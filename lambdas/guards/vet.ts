import type { Account } from '../accounts/account.ts';
import { isStopped } from '../accounts/kill-switch.ts';
import { type Limits, limitFault } from '../accounts/limits.ts';
import type { Organisation } from '../accounts/organisation.ts';
import { readSymbolRule, type SymbolRule, sizeFault, venueSymbolOf } from '../accounts/symbol-rules.ts';
import type { Context } from '../core/context.ts';
import type { Decimal } from '../core/decimal.ts';
import { type Refusal, type RefusalCode, refuse, refuseField } from '../core/refusal.ts';
import { type Access, allows } from '../credentials/credential.ts';
import { hooksFor } from '../hooks/hook.ts';
import type { Call } from '../idempotency/command.ts';
import { type Amendment, effectOf, isProtective, setsStopLoss } from '../model/amendment-effect.ts';
import type { Cancel, Close, Instruction, Place } from '../model/instruction.ts';
import { type Levels, levelsOf, namedLevels, type Terms } from '../model/terms.ts';
import { exitSymbols } from '../routing/exit-symbols.ts';
import type { Job } from '../routing/job.ts';
import { addsStopLoss, effectAtVenue, isShown, removesStopLoss } from '../routing/stop-orders.ts';
import type { Intent } from '../trading/admission.ts';
import { refuseOtherSymbols } from './key-symbols.ts';
import { consult } from './pretrade-hook.ts';
import { proposalView, termsBefore } from './proposal.ts';

/** Whose rules an instruction comes under. */
export interface Authority {
  account: Account;
  organisation: Organisation;
  /** The calling key's own. */
  keyLimits?: Limits;
  keyAccess?: Access;
}

export interface Vetted {
  kind: 'vetted';
  /** With what routing must know of how it was judged. */
  instruction: Instruction;
  /** Asks the hooks. It is apart so that a batch can pass every other check before any hook hears of it. */
  askHooks(): Promise<Refusal | undefined>;
}

interface Vetting extends Authority {
  job: Job;
  call: Call;
  intent: Intent;
  /** Whose kill switch is thrown, if one is. */
  stopped?: 'account' | 'organisation';
  hooked: boolean;
}

const HOOK_DOWN: RefusalCode = 'pretrade_hook_failed';

/** Every instruction passes here, by whatever route. What is then queued passes `recheck` before it is sent. */
export function vet(context: Context, call: Call, intent: Intent, authority: Authority): Promise<Vetted | Refusal> {
  const { account, organisation } = authority;
  const { instruction } = intent;
  const vetting: Vetting = {
    ...authority,
    job: { context, account, hurried: true },
    call,
    intent,
    stopped: isStopped(account) ? 'account' : isStopped(organisation) ? 'organisation' : undefined,
    hooked: hooksFor(organisation.hooks, account.id).length > 0,
  };
  if (instruction.kind === 'place') return vetOrder(vetting, instruction);
  return instruction.kind === 'amend' ? vetAmendment(vetting, instruction) : vetExit(vetting, instruction);
}

async function vetOrder(vetting: Vetting, stated: Instruction & Place): Promise<Vetted | Refusal> {
  const { job, account, keyLimits, stopped, hooked } = vetting;
  const { terms, replaces } = stated;
  const rule = await readSymbolRule(job.context, account, terms.symbol);
  const order = { ...stated, venueSymbol: venueSymbolOf(terms.symbol, rule) };
  const refusal = stopped ? noNewExposure(stopped) : await refuseBeyondLimits(vetting, terms, order.venueSymbol);
  if ((refusal || hooked) && isShown(await addsStopLoss(job, order))) {
    return (
      (await refuseOtherSymbols(job.context, keyLimits, account, [terms.symbol])) ??
      refuseMisfit(rule, terms.quantity) ??
      vetted({ ...order, onlyIfProtective: hooked || undefined }, () => askHooks(vetting, terms, rule, HOOK_DOWN))
    );
  }
  return (
    refusal ??
    refuseMisfit(rule, terms.quantity) ??
    vetted({ ...order, approved: replaces && approvedOf(vetting, terms) }, () => askHooks(vetting, terms, rule))
  );
}

async function vetAmendment(vetting: Vetting, amendment: Amendment): Promise<Vetted | Refusal> {
  const { job, account, keyLimits, stopped, hooked } = vetting;
  const { quantity, stopLoss } = amendment.changes;
  const limited = (keyLimits ?? account.limits) && effectOf(amendment, {}).changesEntry;
  if (!stopped && !hooked && !limited && !keyLimits?.symbols && !(quantity && account.profileId))
    return vetted(amendment);

  const movesStop = stopLoss !== undefined || setsStopLoss(amendment);
  const current = await termsBefore(job, amendment, movesStop && (hooked || stopped !== undefined));
  // No hook is asked about this, so routing sends it only if the venue's levels show it to be protective.
  const unasked = { ...amendment, onlyIfProtective: hooked || undefined };
  if ('code' in current) return setsStopLoss(amendment) || !hooked ? vetted(unasked) : current;

  const foreign = await refuseOtherSymbols(job.context, keyLimits, account, [current.symbol]);
  if (foreign) return foreign;
  const effect = await effectAtVenue(job, amendment, current);
  if (isProtective(effect) && !effect.changesTakeProfit) return vetted(unasked);
  if (stopped && effect.changesEntry) return noNewExposure(stopped);
  if (effect.stopLoss === 'loosened' && !mayLoosen(vetting)) return needsManage(vetting);

  const terms = { ...current, ...namedLevels(amendment.changes, current) };
  const rule = await readSymbolRule(job.context, account, terms.symbol);
  // A hook has a say in the take-profit, but one that is down must not keep the stop-loss from going with it.
  if (isProtective(effect)) return vetted(unasked, () => askHooks(vetting, terms, rule, HOOK_DOWN));
  const ask = () => askHooks(vetting, terms, rule);
  if (!effect.changesEntry) return vetted(amendment, ask);
  return (
    (await refuseBeyondLimits(vetting, terms, venueSymbolOf(terms.symbol, rule))) ??
    refuseMisfit(rule, quantity) ??
    vetted({ ...amendment, approved: approvedOf(vetting, terms) }, ask)
  );
}

/** No size, no hook and no limit of the account's stops a cancel or a close. */
async function vetExit(vetting: Vetting, exit: Instruction & (Cancel | Close)): Promise<Vetted | Refusal> {
  const { job, account, keyLimits } = vetting;
  const reading = keyLimits?.symbols && (await exitSymbols(job, exit));
  const symbols = reading?.kind === 'read' ? reading.value : [];
  const known = symbols.filter((symbol) => symbol !== undefined);
  const foreign = await refuseOtherSymbols(job.context, keyLimits, account, known);
  if (foreign) return foreign;
  if (exit.kind === 'cancel' && !mayLoosen(vetting) && (await removesStopLoss(job, exit.target)))
    return needsManage(vetting);
  // It waits for the venue in the queue, where a refusal would leave it to the caller to ask again.
  const unchecked = reading?.kind === 'failed' || known.length < symbols.length;
  return vetted(unchecked ? { ...exit, symbolUnchecked: true } : exit);
}

const vetted = (instruction: Instruction, askHooks: Vetted['askHooks'] = async () => undefined): Vetted => ({
  kind: 'vetted',
  instruction,
  askHooks,
});

const noNewExposure = (stopped: string): Refusal =>
  refuse('account_undeployed', `The ${stopped} is undeployed, and takes no new exposure.`);

const mayLoosen = ({ stopped, keyAccess = 'read' }: Vetting): boolean => !stopped || allows(keyAccess, 'manage');

const needsManage = ({ stopped }: Vetting): Refusal =>
  refuse(
    'forbidden',
    `The ${stopped} is undeployed, so whatever may widen or remove a stop-loss needs "manage" access. This key may give a tighter price, close or liquidate.`,
  );

async function refuseBeyondLimits(
  { job, account, keyLimits }: Vetting,
  terms: Partial<Terms>,
  venueSymbol: string | undefined,
): Promise<Refusal | undefined> {
  const fault = await limitFault(job.context, account, keyLimits, terms, venueSymbol);
  return fault === undefined ? undefined : refuse('limit_exceeded', `The order is refused: ${fault}.`);
}

function refuseMisfit(rule: SymbolRule | undefined, quantity: Decimal | undefined): Refusal | undefined {
  const fault = sizeFault(rule, quantity);
  return fault === undefined ? undefined : refuseField('quantity', fault);
}

/** The order may itself change before this change to it is sent, and the two must not add up to one never judged. */
const approvedOf = (
  { account, keyLimits, hooked }: Vetting,
  { quantity, limitPrice, stopPrice }: Levels,
): Levels | undefined =>
  hooked || keyLimits || account.limits ? levelsOf({ quantity, limitPrice, stopPrice }) : undefined;

async function askHooks(
  { job, call, intent, account, organisation }: Vetting,
  terms: Partial<Terms>,
  rule: SymbolRule | undefined,
  overlooked?: RefusalCode,
): Promise<Refusal | undefined> {
  const data = proposalView(call, intent, { ...terms, symbol: rule?.alias ?? terms.symbol });
  const verdicts = hooksFor(organisation.hooks, account.id).map((hook) =>
    consult(job.context, account.orgId, hook, data),
  );
  return (await Promise.all(verdicts)).find((refusal) => refusal && refusal.code !== overlooked);
}
