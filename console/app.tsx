import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Login, storedLogin, storeLogin } from './login.ts';
import { Shell } from './shell.tsx';
import { SignIn } from './sign-in.tsx';

export function App(): VNode {
  const [{ login, notice }, setState] = useState<{ login?: Login; notice?: string }>(() => ({ login: storedLogin() }));

  function become(next: Login | undefined, why?: string): void {
    storeLogin(next);
    setState({ login: next, notice: why });
  }

  return login ? (
    <Shell login={login} onSignOut={(why) => become(undefined, why)} />
  ) : (
    <SignIn notice={notice} onSignIn={become} />
  );
}
