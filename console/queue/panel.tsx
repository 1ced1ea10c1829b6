import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CallOptions, Operation, OrderonceClient } from '../../lib/client/index.ts';
import { AccountName } from '../parts/account.tsx';
import { Button } from '../parts/button.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { OutcomeBadge } from '../parts/outcome.tsx';
import { Panel } from '../parts/panel.tsx';
import { Table } from '../parts/table.tsx';
import { duration } from '../parts/time.tsx';
import { useReading } from '../parts/use-reading.ts';
import { useSession } from '../session.ts';
import { TraceLink } from '../trace/story.tsx';
import { ResolveDialog } from './resolve-dialog.tsx';

const REFRESH_MS = 5_000;

export function QueuePanel(): VNode {
  const { client } = useSession();
  const queue = useReading(
    (options) => unsettled(client, options),
    () => REFRESH_MS,
  );
  const [resolving, setResolving] = useState<Operation>();
  const [resolved, setResolved] = useState<Operation>();

  function close(): void {
    setResolving(undefined);
    queue.refresh();
  }

  return (
    <Panel
      title="Queue"
      lead="Unknown and pending operations, oldest first, kept up to date. None has failed, and most settle by themselves."
    >
      {resolved && (
        <Notice tone="plain">
          <p>
            Resolved as {resolved.outcome}: <TraceLink operation={resolved} />.
          </p>
        </Notice>
      )}
      <Loaded reading={queue}>
        {(operations) => (
          <Table
            label="Unsettled operations"
            rows={operations}
            keyOf={({ operationId }) => operationId}
            empty="Nothing is unknown or pending."
            columns={{
              Age: ({ createdAt }) => <time dateTime={createdAt}>{duration(Date.now() - Date.parse(createdAt))}</time>,
              Outcome: ({ outcome }) => <OutcomeBadge outcome={outcome} />,
              Request: (operation) => (
                <>
                  <TraceLink operation={operation} />
                  <small>{operation.message}</small>
                </>
              ),
              Account: ({ accountId }) => <AccountName id={accountId} />,
              Key: ({ idempotencyKey }) => <code>{idempotencyKey}</code>,
            }}
            actions={(operation) =>
              operation.outcome === 'unknown' && (
                <Button label={`Resolve ${operation.operationId}`} onPress={() => setResolving(operation)}>
                  Resolve
                </Button>
              )
            }
          />
        )}
      </Loaded>
      {resolving && <ResolveDialog operation={resolving} onResolved={setResolved} onClose={close} />}
    </Panel>
  );
}

/** Pending comes first, so that one which is sent between the two reads is seen twice rather than missed. */
async function unsettled(client: OrderonceClient, options: CallOptions): Promise<Operation[]> {
  const byId = new Map<string, Operation>();
  for (const outcome of ['pending', 'unknown'] as const) {
    const operations = await Array.fromAsync(client.listOperations({ outcome }, { ...options, pageSize: 200 }));
    for (const operation of operations) byId.set(operation.operationId, operation);
  }
  return [...byId.values()].sort((left, right) => Date.parse(left.createdAt) - Date.parse(right.createdAt));
}
