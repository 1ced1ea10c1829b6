import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { isSettled, type Trace } from '../../lib/client/index.ts';
import { AccountSelect } from '../parts/account.tsx';
import { Button } from '../parts/button.tsx';
import { Field, submitted } from '../parts/form.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { Panel } from '../parts/panel.tsx';
import { useReading } from '../parts/use-reading.ts';
import { goTo, type Query } from '../place.ts';
import { useAccounts, useSession } from '../session.ts';
import { Story } from './story.tsx';

/** Each trace of an open order asks its venue, so a settled story is not read again. */
const UNSETTLED_REFRESH_MS = 3_000;

export function TracePanel({ query: { id = '', account = '' } }: { query: Query }): VNode {
  const [draft, setDraft] = useState({ id, account });
  const [repeats, setRepeats] = useState(0);
  // Back and forward put their search in the form.
  useLayoutEffect(() => setDraft({ id, account }), [id, account]);

  function search(): void {
    const wanted = { ...draft, id: draft.id.trim() };
    if (wanted.id === id && wanted.account === account) setRepeats(repeats + 1);
    else goTo('trace', wanted);
  }

  return (
    <Panel
      title="Did my order go through?"
      lead="Search by any id: key, client id, order, operation, batch or ref. For one of the venue's own, choose its account."
    >
      <search>
        <form onSubmit={submitted(search)}>
          <Field
            label="Any id"
            name="id"
            // On a phone, the keyboard would cover the answer that a link leads to.
            autofocus={!id}
            value={draft.id}
            onInput={({ currentTarget }) => setDraft({ ...draft, id: currentTarget.value })}
            required
          />
          <AccountSelect
            label="Account"
            none="Any account"
            accounts={useAccounts()}
            value={draft.account}
            onChange={(chosen) => setDraft({ ...draft, account: chosen })}
          />
          <Button submits look="primary">
            Search
          </Button>
        </form>
      </search>
      {id && <Results key={JSON.stringify([id, account, repeats])} id={id} accountId={account || undefined} />}
    </Panel>
  );
}

const isOpen = ({ operation, related }: Trace): boolean => ![operation, ...related].every(isSettled);

function Results({ id, accountId }: { id: string; accountId?: string }): VNode {
  const { client } = useSession();
  const reading = useReading(
    (options) => client.trace({ id, accountId }, options),
    (found) => (!found || found.items.some(isOpen) ? UNSETTLED_REFRESH_MS : undefined),
  );
  return (
    <Loaded reading={reading}>
      {({ items: traces, truncated }) => (
        <>
          {traces.length === 0 && <NothingFound id={id} accountId={accountId} />}
          {traces.length > 1 && (
            <p class="quiet">
              Showing {traces.length} that go by this id.
              {truncated && ' There are more: choose an account.'}
            </p>
          )}
          {traces.map((trace) => (
            <Story key={trace.operation.operationId} trace={trace} />
          ))}
        </>
      )}
    </Loaded>
  );
}

const NothingFound = ({ id, accountId }: { id: string; accountId?: string }): VNode => (
  <Notice tone="plain">
    <h2>
      Nothing that your key can see goes by <code>{id}</code>.
    </h2>
    <p>{accountId ? 'It may belong to another account.' : "If the id is the venue's own, choose its account."}</p>
    <p>
      This does not prove that no order will come: a request may still be on its way. Retry it with the same key, or
      void that key.
    </p>
  </Notice>
);
