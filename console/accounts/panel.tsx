import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Loaded } from '../parts/loaded.tsx';
import { Badge } from '../parts/outcome.tsx';
import { Panel } from '../parts/panel.tsx';
import { Table } from '../parts/table.tsx';
import { linkTo } from '../place.ts';
import { type Estate, isPaper, useSession } from '../session.ts';
import { isThrown, type Switchable, SwitchButton, SwitchDialog } from './kill-switch.tsx';

export function AccountsPanel(): VNode {
  const { estate } = useSession();
  const [switching, setSwitching] = useState<Switchable>();
  // The shell's reading may be some seconds old, which is too old to throw a switch by.
  useEffect(estate.refresh, []);

  function close(): void {
    setSwitching(undefined);
    estate.refresh();
  }

  return (
    <Panel title="Accounts" lead="A kill switch stops new orders at once. Cancels, closes and reconciliation go on.">
      <Loaded reading={estate}>{(value) => <Switches {...value} onSwitch={setSwitching} />}</Loaded>
      {switching && <SwitchDialog target={switching} onClose={close} />}
    </Panel>
  );
}

const Switches = ({ organisation, accounts, onSwitch }: Estate & { onSwitch(target: Switchable): void }): VNode => (
  <>
    <div class="card spread">
      <div>
        <strong>All accounts</strong> <State target={organisation} />
        <small>The switch of {organisation.name} as a whole, apart from each account's own.</small>
      </div>
      <SwitchButton target={organisation} onPress={onSwitch} />
    </div>
    <Table
      label="Accounts"
      rows={accounts}
      keyOf={({ id }) => id}
      empty="There are no accounts yet. Register one with POST /v1/accounts."
      columns={{
        Account: ({ name }) => <strong>{name}</strong>,
        Id: ({ id }) => <code>{id}</code>,
        Venue: ({ venue }) => venue.type,
        State: (account) =>
          isThrown(organisation) && !isThrown(account) ? (
            <Badge tone="bad">stopped with all</Badge>
          ) : (
            <State target={account} />
          ),
      }}
      actions={(account) => (
        <>
          {isPaper(account) && <a href={linkTo('try', { account: account.id })}>Try it</a>}
          <a href={linkTo('audit', { account: account.id })}>Audit</a>
          <SwitchButton target={account} onPress={onSwitch} />
        </>
      )}
    />
  </>
);

const State = ({ target }: { target: Switchable }): VNode =>
  isThrown(target) ? <Badge tone="bad">stopped</Badge> : <Badge tone="good">trading</Badge>;
