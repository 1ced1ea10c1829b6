import type { VNode } from 'preact';
import type { Account, ChangeOptions, Organisation } from '../../lib/client/index.ts';
import { accountLabel } from '../parts/account.tsx';
import { Button } from '../parts/button.tsx';
import { ChangeDialog } from '../parts/dialog.tsx';
import { type Form, ReasonField } from '../parts/form.tsx';
import { useSession } from '../session.ts';

export type Switchable = Account | Organisation;

export const isThrown = ({ state }: Switchable): boolean => state === 'UNDEPLOYED';

const isAccount = (target: Switchable): target is Account => 'venue' in target;
const verbFor = (target: Switchable): string => (isThrown(target) ? 'Resume trading' : 'Stop trading');
const titleFor = (target: Switchable): string =>
  `${verbFor(target)} on ${isAccount(target) ? accountLabel(target) : 'all accounts'}`;

export const SwitchButton = ({ target, onPress }: { target: Switchable; onPress(target: Switchable): void }): VNode => (
  <Button label={titleFor(target)} onPress={() => onPress(target)}>
    {verbFor(target)}
  </Button>
);

/** `target` is as it stood when the button was pressed, so a refresh cannot turn a stop into a resume. */
export function SwitchDialog({ target, onClose }: { target: Switchable; onClose(): void }): VNode {
  const { client } = useSession();
  const action = isThrown(target) ? 'deploy' : 'undeploy';
  const change = (_: Form, options: ChangeOptions): Promise<void> =>
    isAccount(target) ? client.accounts[action](target.id, options) : client.organisation[action](options);

  return (
    <ChangeDialog
      title={`${titleFor(target)}?`}
      confirm={verbFor(target)}
      look={isThrown(target) ? 'primary' : 'danger'}
      change={change}
      onClose={onClose}
    >
      <p>
        {isThrown(target)
          ? 'This lifts only this switch. What was rejected while it was thrown is not sent.'
          : 'New orders are refused, and queued ones are rejected unsent. Orders resting at the venue and open positions stay: cancel or close them separately.'}
      </p>
      <ReasonField required />
    </ChangeDialog>
  );
}
