import type { Context } from '../../domain/context.ts';
import { type Change, changed } from '../../idempotency/change.ts';
import { notFound, type Refusal, refuseField } from '../../platform/refusal.ts';
import { readAccount } from '../account.ts';
import { hostFault } from '../allowed-hosts.ts';
import { organisationWrite, readOrganisation } from '../organisation.ts';
import { type Hook, hookBinding } from './hook.ts';

/** Of each kind. Each is called for each order. */
const MAX_HOOKS = 5;

/** Pre-trade hooks and webhooks are managed alike, each in its own list on the organisation. */
export type HookList = 'hooks' | 'webhooks';

const EVENT_OF: Record<HookList, string> = { hooks: 'pretrade_hook', webhooks: 'webhook' };

export interface HookWithSecret {
  hook: Hook;
  secret: string;
}

export interface Place {
  orgId: string;
  list: HookList;
}

type HookChange<T> = Promise<Change<T> | Refusal>;

function withNewSecret(
  { keyring, random }: Context,
  orgId: string,
  unsealed: Omit<Hook, 'sealedSecret'>,
): HookWithSecret {
  const secret = `whsec_${Buffer.from(random(48)).toString('base64')}`;
  return { secret, hook: { ...unsealed, sealedSecret: keyring.seal(secret, hookBinding(orgId, unsealed)) } };
}

/** The list, and the means to store another in its place. */
async function open(context: Context, { orgId, list }: Place) {
  const organisation = await readOrganisation(context, orgId);
  const save = <T>(value: T, what: string, id: string, hooks: Hook[]): Change<T> =>
    changed(value, `${EVENT_OF[list]}.${what}`, { id }, organisationWrite({ ...organisation, [list]: hooks }));
  return { hooks: organisation[list] ?? [], save };
}

export async function createHook(
  context: Context,
  place: Place,
  input: Pick<Hook, 'name' | 'url' | 'accountIds' | 'types'>,
): HookChange<HookWithSecret> {
  const { hooks, save } = await open(context, place);
  const fault =
    hooks.length >= MAX_HOOKS
      ? `an organisation has at most ${MAX_HOOKS} ${place.list}`
      : hostFault(new URL(input.url), context.settings.allowedHosts);
  if (fault) return refuseField('url', fault);
  // A mistyped id would leave out the account that was meant.
  const accounts = await Promise.all((input.accountIds ?? []).map((id) => readAccount(context, place.orgId, id)));
  const stranger = accounts.indexOf(undefined);
  if (stranger >= 0) return refuseField(`accountIds.${stranger}`, 'is not an account of this organisation');

  const id = `hook_${context.random(12)}`;
  const made = withNewSecret(context, place.orgId, { ...input, id, createdAtMs: context.clock.nowMs() });
  return { ...save(made, 'created', id, [...hooks, made.hook]), createdId: id };
}

export async function rotateHook(context: Context, place: Place, id: string): HookChange<HookWithSecret> {
  const { hooks, save } = await open(context, place);
  const old = hooks.find((hook) => hook.id === id);
  if (!old) return notFound('hook');
  const made = withNewSecret(context, place.orgId, old);
  return { ...save(made, 'rotated', id, hooks.with(hooks.indexOf(old), made.hook)), createdId: id };
}

export async function deleteHook(context: Context, place: Place, id: string): HookChange<undefined> {
  const { hooks, save } = await open(context, place);
  const left = hooks.filter((hook) => hook.id !== id);
  return left.length === hooks.length ? notFound('hook') : save(undefined, 'deleted', id, left);
}
