import type { ComponentChildren, VNode } from 'preact';
import type { Operation, Trace, Trade } from '../../lib/client/index.ts';
import { AccountName } from '../parts/account.tsx';
import { OutcomeBadge } from '../parts/outcome.tsx';
import { Table } from '../parts/table.tsx';
import { Time } from '../parts/time.tsx';
import { linkTo } from '../place.ts';
import { asked, verdictOf } from './verdict.ts';

export function Story({ trace }: { trace: Trace }): VNode {
  const { operation: trade, related, timeline } = trace;
  const { sentence, tone, notes } = verdictOf(trace);
  return (
    <article class="stack">
      <div class={`notice verdict ${tone}`} role="status">
        <h2>{sentence}</h2>
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </div>
      {'legs' in trade && <Operations label="Legs" operations={trade.legs} />}
      <div class="story">
        <Timeline entries={timeline} />
        <Facts trade={trade} />
      </div>
      {related.length > 0 && <Operations label="Later requests" operations={related} />}
    </article>
  );
}

const Timeline = ({ entries }: { entries: Trace['timeline'] }): VNode => (
  <ol class="card timeline" aria-label="Timeline">
    {entries.map(({ time, type, message, id }, index) => (
      <li key={index} data-type={type}>
        <div class="moment">
          <strong>{type}</strong>
          <Time at={time} exact />
        </div>
        <p>{message}</p>
        {id && <code class="quiet">{id}</code>}
      </li>
    ))}
  </ol>
);

function Facts({ trade }: { trade: Trade }): VNode {
  const operation = 'legs' in trade ? undefined : trade;
  const order = operation?.order;
  const code = (text?: string | null): ComponentChildren => text && <code>{text}</code>;
  const link = (id?: string): ComponentChildren => id && <a href={linkTo('trace', { id })}>{code(id)}</a>;
  const facts: Record<string, ComponentChildren> = {
    Outcome: <OutcomeBadge outcome={trade.outcome} />,
    Proof: code(operation?.reason),
    Status: order?.status,
    Account: operation && <AccountName id={operation.accountId} />,
    Limit: order?.limitPrice,
    Stop: order?.stopPrice,
    Key: code(trade.idempotencyKey),
    'Client id': code(order?.clientOrderId),
    Order: code(order?.id),
    Operation: code(trade.operationId),
    Batch: link(operation?.batchId),
    Replaces: link(order?.replaces),
    'Replaced by': link(order?.replacedBy),
    Ref: code(order?.ref),
    'Venue order': code(order?.venueOrderId),
    Position: code(order?.positionId ?? operation?.positionId),
    Actor: trade.audit.actor,
    Reason: trade.audit.reason,
    Comment: order?.comment,
  };
  return (
    <dl class="card facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export const TraceLink = ({ operation }: { operation: Operation }): VNode => (
  <a href={linkTo('trace', { id: operation.operationId })}>{asked(operation)}</a>
);

const Operations = ({ label, operations }: { label: string; operations: Operation[] }): VNode => (
  <Table
    label={label}
    rows={operations}
    keyOf={({ operationId }) => operationId}
    empty="There was nothing to send."
    columns={{
      [label]: (operation) => <TraceLink operation={operation} />,
      Account: ({ accountId }) => <AccountName id={accountId} />,
      Outcome: ({ outcome }) => <OutcomeBadge outcome={outcome} />,
      Detail: ({ message }) => message,
    }}
  />
);
