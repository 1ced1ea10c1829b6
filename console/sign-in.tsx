import type { VNode } from 'preact';
import { clientFor, type Login } from './login.ts';
import { Button } from './parts/button.tsx';
import { Field, submitted } from './parts/form.tsx';
import { Notice, Problem } from './parts/notice.tsx';
import { Panel } from './parts/panel.tsx';
import { useAction } from './parts/use-action.ts';

export function SignIn({ notice, onSignIn }: { notice?: string; onSignIn(login: Login): void }): VNode {
  const signIn = useAction(async (login: Login) => {
    // Every key may read this, so a refusal can only mean that the key is wrong.
    await clientFor(login).organisation.get();
    onSignIn(login);
  });

  return (
    <main class="sign-in">
      <Panel title="Sign in" lead="The operator console of Orderonce.">
        <form
          class="card stack"
          onSubmit={submitted((form) => signIn.run({ apiKey: form.text('apiKey'), actor: form.text('actor') }))}
        >
          {notice && !signIn.error && <Notice tone="open">{notice}</Notice>}
          <Field
            label="API key"
            hint="Kept in this tab until you sign out or close it."
            name="apiKey"
            secret
            autofocus
            required
          />
          <Field
            label="Your name"
            hint="Optional. The audit log shows it beside what you change."
            name="actor"
            maxLength={200}
          />
          <Problem error={signIn.error} />
          <Button submits look="primary" busy={signIn.busy}>
            {signIn.busy ? 'Checking…' : 'Sign in'}
          </Button>
        </form>
      </Panel>
    </main>
  );
}
