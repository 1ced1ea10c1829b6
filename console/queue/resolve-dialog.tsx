import type { VNode } from 'preact';
import type { ChangeOptions, Operation, Resolution } from '../../lib/client/index.ts';
import { AccountName } from '../parts/account.tsx';
import { ChangeDialog } from '../parts/dialog.tsx';
import { Choice, Field, type Form } from '../parts/form.tsx';
import { useSession } from '../session.ts';
import { asked } from '../trace/verdict.ts';

interface Props {
  operation: Operation;
  onResolved(operation: Operation): void;
  onClose(): void;
}

export function ResolveDialog({ operation, onResolved, onClose }: Props): VNode {
  const { client } = useSession();
  // A cancel or an amendment makes no order of its own at the venue.
  const ref = operation.kind === 'place' ? operation.order?.ref : operation.close?.ref;

  async function resolve({ text }: Form, options: ChangeOptions): Promise<void> {
    const resolution: Resolution = {
      outcome: text('outcome') as Resolution['outcome'],
      evidence: text('evidence'),
      venueOrderId: text('venueOrderId') || undefined,
    };
    onResolved(await client.resolve(operation.operationId, resolution, options));
  }

  return (
    <ChangeDialog title={`Resolve: ${asked(operation)}`} confirm="Resolve" change={resolve} onClose={onClose}>
      <p>
        This records what you found at the venue of <AccountName id={operation.accountId} />, and sends nothing.
        {ref && (
          <>
            {' '}
            Look there for <code>{ref}</code>.
          </>
        )}
      </p>
      <fieldset>
        <legend>What happened?</legend>
        <Choice type="radio" name="outcome" value="applied">
          <strong>Applied.</strong> The venue has it.
        </Choice>
        <Choice type="radio" name="outcome" value="rejected">
          <strong>Rejected.</strong> It never happened. A bot may then send it again, so be sure.
        </Choice>
      </fieldset>
      <Field
        label="Evidence"
        hint="How you know. It goes in the audit log."
        name="evidence"
        maxLength={1_000}
        required
      />
      {ref && <Field label="Venue order id" hint="Optional, and only if it was applied." name="venueOrderId" />}
    </ChangeDialog>
  );
}
