import type { FunctionComponent, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { OrderonceClient } from '../lib/client/index.ts';
import { AccountsPanel } from './accounts/panel.tsx';
import { AuditPanel } from './audit/panel.tsx';
import { KeysPanel } from './keys/panel.tsx';
import { clientFor, type Login } from './login.ts';
import { Button } from './parts/button.tsx';
import { Notice } from './parts/notice.tsx';
import { Tabs } from './parts/tabs.tsx';
import { useReading } from './parts/use-reading.ts';
import { linkTo, type PanelName, type Query, usePlace } from './place.ts';
import { QueuePanel } from './queue/panel.tsx';
import { type Estate, isPaper, SessionContext } from './session.ts';
import { TracePanel } from './trace/panel.tsx';
import { TryItPanel } from './try-it/panel.tsx';

const PANELS: Record<PanelName, { label: string; View: FunctionComponent<{ query: Query }> }> = {
  trace: { label: 'Search', View: TracePanel },
  queue: { label: 'Queue', View: QueuePanel },
  accounts: { label: 'Accounts', View: AccountsPanel },
  audit: { label: 'Audit', View: AuditPanel },
  keys: { label: 'API keys', View: KeysPanel },
  try: { label: 'Try it', View: TryItPanel },
};

/** Somebody else may throw a kill switch while this page is open. */
const ESTATE_REFRESH_MS = 15_000;

export function Shell({ login, onSignOut }: { login: Login; onSignOut(why?: string): void }): VNode {
  const { panel, query } = usePlace();
  const [client] = useState(() =>
    watchedClient(login, () => onSignOut('That key no longer works. It may have been revoked or rotated.')),
  );
  const estate = useReading<Estate>(
    async (options) => {
      const reads = [client.organisation.get(options), Array.fromAsync(client.accounts.list(options))] as const;
      const [organisation, accounts] = await Promise.all(reads);
      return { organisation, accounts: accounts.toSorted((left, right) => left.name.localeCompare(right.name)) };
    },
    () => ESTATE_REFRESH_MS,
  );
  const { organisation, accounts = [] } = estate.value ?? {};
  const tabs = (Object.keys(PANELS) as PanelName[])
    .filter((name) => name !== 'try' || accounts.some(isPaper))
    .map((name) => ({ label: PANELS[name].label, href: linkTo(name), current: name === panel }));
  const { View } = PANELS[panel];

  return (
    <SessionContext.Provider value={{ login, client, estate }}>
      <header class="top">
        <strong class="brand">Orderonce</strong>
        <Tabs label="Console" tabs={tabs} />
        <div class="who">
          <span class="quiet">{[login.actor, organisation?.name].filter(Boolean).join(' · ')}</span>
          <Button onPress={() => onSignOut()}>Sign out</Button>
        </div>
      </header>
      <main class="stack">
        {organisation?.state === 'UNDEPLOYED' && (
          <Notice tone="bad">The organisation's kill switch is thrown. No account takes new orders.</Notice>
        )}
        <View query={query} />
      </main>
    </SessionContext.Provider>
  );
}

/** A key can die at any moment, and whichever call finds that out ends the session. */
const watchedClient = (login: Login, onUnauthorized: () => void): OrderonceClient =>
  clientFor(login, async (...request) => {
    const response = await fetch(...request);
    if (response.status === 401) onUnauthorized();
    return response;
  });
