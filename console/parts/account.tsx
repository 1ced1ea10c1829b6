import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Account } from '../../lib/client/index.ts';
import { useAccounts } from '../session.ts';

export function AccountName({ id }: { id: string }): VNode {
  return <span title={id}>{useAccounts().find((account) => account.id === id)?.name ?? id}</span>;
}

/** Names need not be unique. */
export const accountLabel = ({ name, id }: Account): string => `${name} (${id})`;

interface Props {
  label: string;
  accounts: Account[];
  value: string;
  /** What choosing no account means, if that is allowed. */
  none?: string;
  onChange(id: string): void;
}

export function AccountSelect({ label, accounts, value, none, onChange }: Props): VNode {
  const id = useId();
  // A link may name a deleted account, whose history can still be read.
  const isUnlisted = value !== '' && !accounts.some((account) => account.id === value);
  return (
    <div class="field account">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {none && <option value="">{none}</option>}
        {isUnlisted && <option value={value}>{value}</option>}
        {accounts.map((account) => (
          <option key={account.id} value={account.id}>
            {accountLabel(account)}
          </option>
        ))}
      </select>
    </div>
  );
}
