import type { Account } from '../accounts/account.ts';
import { addsExposure, isStopped } from '../accounts/kill-switch.ts';
import { breach, type Limits } from '../accounts/limits.ts';
import type { Organisation } from '../accounts/organisation.ts';
import { namesOf, readSymbolRule, sizeFault, venueSymbolOf } from '../accounts/symbol-rules.ts';
import type { Context } from '../core/context.ts';
import { type Refusal, refuse, refuseField } from '../core/refusal.ts';
import { hooksFor } from '../hooks/hook.ts';
import type { Call } from '../idempotency/command.ts';
import { type Levels, levelsOf } from '../model/terms.ts';
import type { Intent } from '../trading/admission.ts';
import { consult } from './pretrade-hook.ts';
import { proposalView, proposedTerms } from './proposal.ts';

/** Whose rules an instruction comes under. */
export interface Authority {
  account: Account;
  organisation: Organisation;
  /** The calling key's own. */
  keyLimits?: Limits;
}

export interface Vetted {
  kind: 'vetted';
  /** What the venue calls the symbol, where the profile says. */
  venueSymbol?: string;
  /** Set where a guard judged a change to an order, which may itself change before this is sent. */
  approved?: Levels;
  /** Asks the hooks. It is apart so that a batch can pass every other check before any hook hears of it. */
  askHooks(): Promise<Refusal | undefined>;
}

const UNGUARDED: Vetted = { kind: 'vetted', askHooks: async () => undefined };

/** Every place and every amendment passes here, by whatever route. A cancel or a close only ever lessens exposure. */
export async function vet(
  context: Context,
  call: Call,
  intent: Intent,
  { account, organisation, keyLimits }: Authority,
): Promise<Vetted | Refusal> {
  const { instruction } = intent;
  if (instruction.kind !== 'place' && instruction.kind !== 'amend') return UNGUARDED;
  const exposes = addsExposure(instruction);
  if (exposes && (isStopped(account) || isStopped(organisation))) {
    return refuse(
      'account_undeployed',
      `The ${isStopped(account) ? 'account' : 'organisation'} is undeployed, and takes no new exposure.`,
    );
  }

  const hooks = hooksFor(organisation.hooks, account.id);
  const accountLimits = exposes ? account.limits : undefined;
  const sized = instruction.kind === 'place' || instruction.changes.quantity !== undefined;
  const guarded = keyLimits !== undefined || accountLimits !== undefined || hooks.length > 0;
  if (!guarded && !(sized && account.profileId)) return UNGUARDED;

  const terms = await proposedTerms({ context, account, hurried: true }, instruction);
  if ('code' in terms) return terms;
  const rule = await readSymbolRule(context, account, terms.symbol);
  // A position that is over the limit can still be given a stop-loss.
  const judged = exposes ? terms : {};
  for (const [whose, limits] of [
    ['this key', keyLimits],
    ['the account', accountLimits],
  ] as const) {
    const why = limits && breach(limits, namesOf(terms.symbol, rule), judged);
    if (why) return refuse('limit_exceeded', `The order is refused: ${why} that ${whose} allows.`);
  }
  const fault = sized && rule && terms.quantity && sizeFault(rule, terms.quantity);
  if (fault) return refuseField('quantity', `${fault}, by the profile's symbols.json`);

  const data = proposalView(call, intent, { ...terms, symbol: rule?.alias ?? terms.symbol });
  const askHooks = async (): Promise<Refusal | undefined> =>
    (await Promise.all(hooks.map((hook) => consult(context, account.orgId, hook, data)))).find(Boolean);
  const changesOrder = exposes && (instruction.kind === 'amend' || instruction.replaces !== undefined);
  const { quantity, limitPrice, stopPrice } = terms;
  const approved = guarded && changesOrder ? levelsOf({ quantity, limitPrice, stopPrice }) : undefined;
  return { kind: 'vetted', venueSymbol: venueSymbolOf(terms.symbol, rule), approved, askHooks };
}
