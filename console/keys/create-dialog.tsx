import type { VNode } from 'preact';
import type { ApiKey, ApiKeyRequest, ApiKeyRole, WithSecret } from '../../lib/client/index.ts';
import { accountLabel } from '../parts/account.tsx';
import { ChangeDialog } from '../parts/dialog.tsx';
import { Choice, Field, type Form, ReasonField } from '../parts/form.tsx';
import { isPaper, useAccounts, useSession } from '../session.ts';
import { KINDS } from './kinds.ts';

interface Props {
  kind: ApiKeyRole;
  onMinted(minted: WithSecret<ApiKey>): void;
  onClose(): void;
}

export function CreateDialog({ kind, onMinted, onClose }: Props): VNode {
  const { client } = useSession();
  const accounts = useAccounts().filter((account) => kind !== 'sandbox' || isPaper(account));
  return (
    <ChangeDialog
      title={`New ${KINDS[kind].noun}`}
      confirm="Create"
      change={async (form, options) => onMinted(await client.apiKeys[kind].create(requestIn(form), options))}
      onClose={onClose}
    >
      <Field label="Name" hint="Optional. Say what will use it." name="name" />
      <fieldset>
        <legend>Accounts</legend>
        <small>
          {kind === 'alert'
            ? 'An alert trades on each account that you tick.'
            : 'Tick none for every account, present and future.'}
        </small>
        <div class="scrolls">
          {accounts.map((account) => (
            <Choice key={account.id} type="checkbox" name="accountIds" value={account.id}>
              {accountLabel(account)}
            </Choice>
          ))}
        </div>
      </fieldset>
      {(kind === 'agent' || kind === 'alert') && (
        <>
          <Field label="Symbols" hint="Optional, with commas between. Empty allows any." name="symbols" />
          <div class="pair">
            <Field label="Largest quantity" hint="Optional. For one order." name="maxQuantity" />
            <Field label="Largest notional" hint="Optional. For one order." name="maxNotional" />
          </div>
          <div class="pair">
            <Field label="Largest position" hint="Optional. Net, in any one symbol." name="maxPosition" />
            <Field label="Daily loss" hint="Optional. Past it, only exits go." name="maxDailyLoss" />
          </div>
          <Field label="Orders a minute" hint="Optional. On all its accounts together." name="maxOrdersPerMinute" />
          <Choice type="checkbox" name="ownOrdersOnly" value="yes">
            May change and close only what it opened
          </Choice>
        </>
      )}
      {kind === 'narrowed' && (
        <Choice type="checkbox" name="readOnly" value="yes">
          Read-only
        </Choice>
      )}
      <ReasonField />
    </ChangeDialog>
  );
}

/** What was left empty is left out, as each kind of key refuses the fields of the others. */
function requestIn({ text, all }: Form): ApiKeyRequest {
  const accountIds = all('accountIds');
  const limits = {
    symbols: text('symbols').match(/[^,\s]([^,]*[^,\s])?/g) ?? undefined,
    maxQuantity: text('maxQuantity') || undefined,
    maxNotional: text('maxNotional') || undefined,
    maxPosition: text('maxPosition') || undefined,
    // As typed, so that the API refuses what is not a whole number, where a NaN would be sent as no limit at all.
    maxOrdersPerMinute: (text('maxOrdersPerMinute') || undefined) as number | undefined,
    maxDailyLoss: text('maxDailyLoss') || undefined,
    ownOrdersOnly: text('ownOrdersOnly') ? true : undefined,
  };
  return {
    name: text('name') || undefined,
    accountIds: accountIds.length > 0 ? accountIds : undefined,
    limits: Object.values(limits).some(Boolean) ? limits : undefined,
    readOnly: text('readOnly') ? true : undefined,
  };
}
