import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiKey, ApiKeyRole, WithSecret } from '../../lib/client/index.ts';
import { AccountName } from '../parts/account.tsx';
import { Button } from '../parts/button.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Panel } from '../parts/panel.tsx';
import { Table } from '../parts/table.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { Time } from '../parts/time.tsx';
import { useReading } from '../parts/use-reading.ts';
import { linkTo, type Query } from '../place.ts';
import { useSession } from '../session.ts';
import { CreateDialog } from './create-dialog.tsx';
import { RevokeDialog, RotateDialog, SecretDialog } from './key-dialogs.tsx';
import { KINDS, nameOf, ROLES } from './kinds.ts';

type Asking = { to: 'create' } | { to: 'rotate' | 'revoke'; apiKey: ApiKey };

export function KeysPanel({ query }: { query: Query }): VNode {
  const shown = ROLES.find((role) => role === query.kind) ?? 'admin';
  const tabs = ROLES.map((kind) => ({
    label: KINDS[kind].tab,
    href: linkTo('keys', { kind }),
    current: kind === shown,
  }));
  return (
    <Panel title="API keys" lead="A secret is shown once, when its key is created or rotated.">
      <Tabs label="Kind of key" tabs={tabs} />
      <Keys key={shown} kind={shown} />
    </Panel>
  );
}

function Keys({ kind }: { kind: ApiKeyRole }): VNode {
  const { client } = useSession();
  const reading = useReading((options) => Array.fromAsync(client.apiKeys[kind].list(options)));
  const [asking, ask] = useState<Asking>();
  const [minted, setMinted] = useState<WithSecret<ApiKey>>();
  const { noun, purpose } = KINDS[kind];

  function close(): void {
    ask(undefined);
    reading.refresh();
  }

  return (
    <>
      <Loaded reading={reading}>
        {(apiKeys) => (
          <>
            <div class="spread">
              <p>{purpose}</p>
              <Button look="primary" onPress={() => ask({ to: 'create' })}>
                New {noun}
              </Button>
            </div>
            <KeyTable apiKeys={apiKeys} noun={noun} ask={ask} />
          </>
        )}
      </Loaded>
      {asking?.to === 'create' && <CreateDialog kind={kind} onMinted={setMinted} onClose={close} />}
      {asking?.to === 'rotate' && <RotateDialog apiKey={asking.apiKey} onMinted={setMinted} onClose={close} />}
      {asking?.to === 'revoke' && <RevokeDialog apiKey={asking.apiKey} onClose={close} />}
      {minted && !asking && <SecretDialog minted={minted} onClose={() => setMinted(undefined)} />}
    </>
  );
}

const KeyTable = ({ apiKeys, noun, ask }: { apiKeys: ApiKey[]; noun: string; ask(asking: Asking): void }): VNode => (
  <Table
    label="API keys"
    rows={apiKeys}
    keyOf={({ id }) => id}
    empty={`There are no ${noun}s.`}
    columns={{
      Name: ({ name }) => (name ? <strong>{name}</strong> : <span class="quiet">Unnamed</span>),
      Id: ({ id }) => <code>{id}</code>,
      Access: ({ access, limits = {} }) => (
        <>
          {access}
          {Object.entries(limits).map(([name, value]) => (
            <small key={name}>{`${name}: ${limitText(value)}`}</small>
          ))}
        </>
      ),
      Accounts: ({ accountIds }) =>
        accountIds?.map((id) => (
          <p key={id}>
            <AccountName id={id} />
          </p>
        )) ?? 'All',
      Created: ({ createdAt }) => <Time at={createdAt} />,
    }}
    actions={(apiKey) => (
      <>
        {apiKey.role !== 'narrowed' && (
          <Button label={`Rotate ${nameOf(apiKey)}`} onPress={() => ask({ to: 'rotate', apiKey })}>
            Rotate
          </Button>
        )}
        <Button label={`Revoke ${nameOf(apiKey)}`} onPress={() => ask({ to: 'revoke', apiKey })}>
          Revoke
        </Button>
      </>
    )}
  />
);

/** `maxPosition` may give a quantity for each symbol. */
const limitText = (value: unknown): string =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.entries(value)
        .map((entry) => entry.join(' '))
        .join(', ')
    : String(value);
