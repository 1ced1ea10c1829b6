import type { Context } from '../core/context.ts';
import { layout } from '../store/layout.ts';
import type { Write } from '../store/table.ts';
import { type Caller, newApiKey } from './api-key.ts';

interface Credential {
  id: string;
  role: 'admin';
  /** A keyed hash of the whole API key, so the table alone can neither reveal a key nor mint one. */
  hash: string;
  createdAtMs: number;
}

export function mintAdminKey(context: Context, orgId: string): { apiKey: string; id: string; write: Write } {
  const { apiKey, caller } = newApiKey(context.random, orgId, 'live');
  const id = caller.credentialId;
  const item: Credential = {
    id,
    role: 'admin',
    hash: context.keyring.hash('credential', apiKey),
    createdAtMs: context.clock.nowMs(),
  };
  return { apiKey, id, write: { action: 'put', key: layout.credential(orgId, id), item } };
}

/** Reads the credential anew each time, so that removing it holds from the next request on. */
export async function isAuthentic(context: Context, apiKey: string, caller: Caller): Promise<boolean> {
  const credential = await context.table.get<Credential>(layout.credential(caller.orgId, caller.credentialId));
  return credential !== undefined && context.keyring.verify('credential', apiKey, credential.hash);
}
