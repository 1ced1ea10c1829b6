import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiKey, WithSecret } from '../../lib/client/index.ts';
import { Button } from '../parts/button.tsx';
import { ChangeDialog, Dialog } from '../parts/dialog.tsx';
import { ReasonField } from '../parts/form.tsx';
import { Notice, Problem } from '../parts/notice.tsx';
import { useAction } from '../parts/use-action.ts';
import { useSession } from '../session.ts';
import { nameOf } from './kinds.ts';

interface Props {
  apiKey: ApiKey;
  onClose(): void;
}

export function RotateDialog({
  apiKey,
  onMinted,
  onClose,
}: Props & { onMinted(key: WithSecret<ApiKey>): void }): VNode {
  const { client } = useSession();
  return (
    <ChangeDialog
      title={`Rotate ${nameOf(apiKey)}?`}
      confirm="Rotate"
      look="danger"
      change={async (_, options) => onMinted(await client.apiKeys[apiKey.role].rotate(apiKey.id, options))}
      onClose={onClose}
    >
      <p>It gets a new secret. The old one stops working at once, and so does every token narrowed from it.</p>
      <ReasonField />
    </ChangeDialog>
  );
}

export function RevokeDialog({ apiKey, onClose }: Props): VNode {
  const { client } = useSession();
  return (
    <ChangeDialog
      title={`Revoke ${nameOf(apiKey)}?`}
      confirm="Revoke"
      look="danger"
      change={(_, options) => client.apiKeys[apiKey.role].revoke(apiKey.id, options)}
      onClose={onClose}
    >
      <p>
        It stops working at once and for good, and so does every token narrowed from it. If you signed in with it, you
        are signed out.
      </p>
      <ReasonField />
    </ChangeDialog>
  );
}

export function SecretDialog({ minted, onClose }: { minted: WithSecret<ApiKey>; onClose(): void }): VNode {
  const { secret } = minted;
  const [copied, setCopied] = useState(false);
  const copy = useAction(async (text: string) => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
  });

  return (
    <Dialog title={`The secret of ${nameOf(minted)}`} onClose={onClose}>
      {secret ? (
        <>
          <p>Copy it now. It cannot be shown again.</p>
          <code class="secret">{secret}</code>
        </>
      ) : (
        <Notice tone="open">
          The change was made, once, but the answer that held the secret was lost. Rotate this key to get another, or
          revoke it.
        </Notice>
      )}
      <Problem error={copy.error} />
      <div class="actions">
        {secret && (
          <Button look="primary" onPress={() => copy.run(secret)}>
            {copied ? 'Copied' : 'Copy'}
          </Button>
        )}
        <Button onPress={onClose}>Done</Button>
      </div>
    </Dialog>
  );
}
