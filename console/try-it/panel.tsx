import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { AccountSelect } from '../parts/account.tsx';
import { Button } from '../parts/button.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice, Problem } from '../parts/notice.tsx';
import { Panel } from '../parts/panel.tsx';
import { Table } from '../parts/table.tsx';
import { useChange } from '../parts/use-change.ts';
import { goTo, linkTo, type Query } from '../place.ts';
import { isPaper, useSession } from '../session.ts';
import { counted, type Finding, loseAReply, TRIAL_ORDER } from './lose-a-reply.ts';

export const TryItPanel = ({ query }: { query: Query }): VNode => (
  <Panel
    title="Try it"
    lead="Place a paper order, lose the reply, and retry with the same key. Then see what the venue itself has."
  >
    <Loaded reading={useSession().estate}>
      {({ accounts }) => {
        const paper = accounts.filter(isPaper);
        const account = paper.find(({ id }) => !query.account || id === query.account);
        if (!account) return <p class="empty">This places an order, so it runs only on a paper account.</p>;
        return (
          <>
            <AccountSelect
              label="Paper account"
              accounts={paper}
              value={account.id}
              onChange={(id) => goTo('try', { account: id })}
            />
            <Trial key={account.id} accountId={account.id} />
          </>
        );
      }}
    </Loaded>
  </Panel>
);

function Trial({ accountId }: { accountId: string }): VNode {
  const { login, client } = useSession();
  const [lines, setLines] = useState<string[]>([]);
  const [result, setResult] = useState<Finding & { key: string }>();
  const { run, busy, error, inDoubt } = useChange<void>(async (_, key) => {
    setLines([]);
    setResult(undefined);
    const say = (line: string): void => setLines((before) => [...before, line]);
    setResult({ ...(await loseAReply({ login, client, accountId, key, say })), key });
  });

  return (
    <>
      <div>
        <Button look="primary" busy={busy} onPress={run}>
          {inDoubt ? 'Try again' : `Buy ${TRIAL_ORDER.quantity} ${TRIAL_ORDER.symbol} and lose the reply`}
        </Button>
      </div>
      <ol class="card steps" aria-label="What happened" aria-live="polite">
        {lines.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ol>
      <Problem error={error} />
      {result && <Result finding={result} traceLink={linkTo('trace', { id: result.key })} />}
    </>
  );
}

function Result({ finding, traceLink }: { finding: Finding; traceLink: string }): VNode {
  const { requestsMade, requestsAtVenue, orders } = finding;
  return (
    <>
      <Notice tone={orders.length === 1 ? 'good' : 'open'}>
        <h2>
          {counted(requestsMade, 'request')} sent, {requestsAtVenue} reached the venue, and it made{' '}
          {counted(orders.length, 'order')}.
        </h2>
        <a href={traceLink}>See its timeline</a>
      </Notice>
      <Table
        label="The venue's ledger"
        rows={orders}
        keyOf={({ id }) => id}
        empty="The ledger has no order under this ref."
        columns={{
          'Ledger ticket': ({ id }) => <code>{id}</code>,
          Symbol: ({ symbol }) => symbol,
          Volume: ({ volume }) => volume,
          State: ({ state }) => <code>{state}</code>,
          Ref: ({ clientId }) => <code>{clientId}</code>,
        }}
      />
    </>
  );
}
