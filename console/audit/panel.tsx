import type { VNode } from 'preact';
import type { AuditEntry, Page } from '../../lib/client/index.ts';
import { segment } from '../../lib/client/wire.ts';
import { AccountSelect } from '../parts/account.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { OutcomeBadge } from '../parts/outcome.tsx';
import { Panel } from '../parts/panel.tsx';
import { Table } from '../parts/table.tsx';
import { Time } from '../parts/time.tsx';
import { useReading } from '../parts/use-reading.ts';
import { goTo, linkTo, type Query } from '../place.ts';
import { useAccounts, useSession } from '../session.ts';

const PAGE_SIZE = 25;

export const AuditPanel = ({ query: { account = '', cursor } }: { query: Query }): VNode => (
  // A new page is a new panel, which brings the focus back to the top.
  <Panel key={cursor} title="Audit" lead="Who changed what, and why, newest first. Trades are in their account's log.">
    <AccountSelect
      label="Log"
      none="The organisation"
      accounts={useAccounts()}
      value={account}
      onChange={(id) => goTo('audit', { account: id })}
    />
    <Entries key={account} account={account} cursor={cursor} />
  </Panel>
);

function Entries({ account, cursor }: { account: string; cursor?: string }): VNode {
  const { client } = useSession();
  // The client's iterators keep the cursor to themselves, and here it goes in the link.
  const reading = useReading(async (options) => {
    const path = account ? `/users/current/accounts/${segment(account)}/audit` : '/v1/audit';
    const query = { limit: PAGE_SIZE, cursor };
    return (await client.request<Page<AuditEntry>>('GET', path, { ...options, query })).body;
  });

  return (
    <Loaded reading={reading}>
      {({ items, nextCursor }) => (
        <>
          <Table
            label="Audit log"
            rows={items}
            keyOf={(_, index) => index}
            empty={cursor ? 'There is nothing older.' : 'Nothing has been recorded here yet.'}
            columns={{
              Time: ({ time }) => <Time at={time} />,
              What: (entry) => <What entry={entry} />,
              Who: ({ actor, key_id }) => (
                <>
                  {actor}
                  {key_id && !actor.endsWith(key_id) && <small>{key_id}</small>}
                </>
              ),
              Reason: ({ reason }) => reason,
              Outcome: ({ outcome }) => outcome && <OutcomeBadge outcome={outcome} />,
            }}
          />
          <nav class="actions" aria-label="Pages">
            {cursor && <a href={linkTo('audit', { account })}>Newest</a>}
            {nextCursor && <a href={linkTo('audit', { account, cursor: nextCursor })}>Older</a>}
          </nav>
        </>
      )}
    </Loaded>
  );
}

/** These have a column of their own, or say the same as `type`. */
const SHOWN_ELSEWHERE = ['time', 'type', 'actor', 'key_id', 'reason', 'outcome', 'route', 'operationId'];

function What({ entry }: { entry: AuditEntry }): VNode {
  const { type, operationId } = entry;
  const details = Object.entries(entry).filter(([name, value]) => value !== null && !SHOWN_ELSEWHERE.includes(name));
  return (
    <>
      {typeof operationId === 'string' ? <a href={linkTo('trace', { id: operationId })}>{type}</a> : type}
      {details.map(([name, value]) => (
        <small key={name}>
          {name}: {typeof value === 'string' ? value : JSON.stringify(value)}
        </small>
      ))}
    </>
  );
}
