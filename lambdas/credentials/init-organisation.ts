import { createHash } from 'node:crypto';
import { auditWrite } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import { idCharacters } from '../core/ids.ts';
import { layout } from '../store/layout.ts';
import { mintAdminKey } from './credential.ts';

export interface InitRequest {
  organisation: string;
}

export interface InitResult {
  organisationId: string;
  keyId: string;
  apiKey: string;
}

/**
 * The id follows from the name, so running this again adds a key to the same organisation. A second organisation
 * would have its own idempotency keys, and a retry made with its API key would trade again.
 */
export async function initOrganisation(context: Context, { organisation: name }: InitRequest): Promise<InitResult> {
  const orgId = `org_${idCharacters(createHash('sha256').update(name).digest(), 12)}`;
  const key = mintAdminKey(context, orgId);
  await context.table.write(
    { action: 'put', key: layout.organisation(orgId), item: { id: orgId, name } },
    key.write,
    auditWrite(context, orgId, { actor: 'iam', route: 'orderonce init' }, 'api_key.created', { keyId: key.id }),
  );
  return { organisationId: orgId, keyId: key.id, apiKey: key.apiKey };
}
