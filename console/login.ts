import { OrderonceClient } from '../lib/client/index.ts';

export interface Login {
  apiKey: string;
  /** Sent as `X-Actor`, unless it is empty. */
  actor: string;
}

const STORED_AS = 'orderonce.login';
/** A person is waiting, and can always ask again. */
const DEADLINE_MS = 30_000;

/** The page talks only to the origin that served it. */
export const clientFor = (login: Login, send?: typeof fetch): OrderonceClient =>
  new OrderonceClient({ ...login, url: location.origin, deadlineMs: DEADLINE_MS, fetch: send });

/** It outlives a reload, and not the tab. */
export function storedLogin(): Login | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(STORED_AS) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
}

export function storeLogin(login: Login | undefined): void {
  try {
    if (login) sessionStorage.setItem(STORED_AS, JSON.stringify(login));
    else sessionStorage.removeItem(STORED_AS);
  } catch {
    // A browser that blocks storage asks for the key again after a reload.
  }
}
