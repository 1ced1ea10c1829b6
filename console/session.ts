import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Account, OrderonceClient, Organisation } from '../lib/client/index.ts';
import type { Login } from './login.ts';
import type { Reading } from './parts/use-reading.ts';

/** What the key can see. */
export interface Estate {
  organisation: Organisation;
  accounts: Account[];
}

export interface Session {
  login: Login;
  client: OrderonceClient;
  estate: Reading<Estate>;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('Nobody is signed in.');
  return session;
}

/** Empty until they are read, so that a search never waits for them. */
export const useAccounts = (): Account[] => useSession().estate.value?.accounts ?? [];

export const isPaper = ({ venue }: Account): boolean => venue.type === 'paper';
