import { readAccount } from '../accounts/account.ts';
import { hostFault } from '../accounts/allowed-hosts.ts';
import { organisationWrite, readOrganisation } from '../accounts/organisation.ts';
import type { Context } from '../core/context.ts';
import { notFound, type Refusal, refuseField } from '../core/refusal.ts';
import { type Change, changed } from '../idempotency/change.ts';
import { type Hook, hookBinding } from './hooks.ts';

/** Each is called for each order. */
const MAX_HOOKS = 5;

export interface HookWithSecret {
  hook: Hook;
  secret: string;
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

export async function createHook(
  context: Context,
  orgId: string,
  input: Pick<Hook, 'name' | 'url' | 'accountIds'>,
): HookChange<HookWithSecret> {
  const { hooks = [], ...organisation } = await readOrganisation(context, orgId);
  const fault =
    hooks.length >= MAX_HOOKS
      ? `an organisation has at most ${MAX_HOOKS} hooks`
      : hostFault(new URL(input.url), context.settings.allowedHosts);
  if (fault) return refuseField('url', fault);
  // A mistyped id would leave the account that was meant unguarded.
  const stranger = (await Promise.all((input.accountIds ?? []).map((id) => readAccount(context, orgId, id)))).indexOf(
    undefined,
  );
  if (stranger >= 0) return refuseField(`accountIds.${stranger}`, 'is not an account of this organisation');

  const made = withNewSecret(context, orgId, {
    ...input,
    id: `hook_${context.random(12)}`,
    createdAtMs: context.clock.nowMs(),
  });
  const { id } = made.hook;
  return {
    ...changed(
      made,
      'pretrade_hook.created',
      { id },
      organisationWrite({ ...organisation, hooks: [...hooks, made.hook] }),
    ),
    createdId: id,
  };
}

export async function rotateHook(context: Context, orgId: string, id: string): HookChange<HookWithSecret> {
  const { hooks = [], ...organisation } = await readOrganisation(context, orgId);
  const old = hooks.find((hook) => hook.id === id);
  if (!old) return notFound('hook');
  const made = withNewSecret(context, orgId, old);
  const write = organisationWrite({ ...organisation, hooks: hooks.map((hook) => (hook === old ? made.hook : hook)) });
  return { ...changed(made, 'pretrade_hook.rotated', { id }, write), createdId: id };
}

export async function deleteHook(context: Context, orgId: string, id: string): HookChange<undefined> {
  const { hooks = [], ...organisation } = await readOrganisation(context, orgId);
  const left = hooks.filter((hook) => hook.id !== id);
  return left.length === hooks.length
    ? notFound('hook')
    : changed(undefined, 'pretrade_hook.deleted', { id }, organisationWrite({ ...organisation, hooks: left }));
}
