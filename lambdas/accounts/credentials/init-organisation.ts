import { createHash } from 'node:crypto';
import type { Context } from '../../domain/context.ts';
import { auditWrites } from '../../idempotency/audit-event.ts';
import { idCharacters } from '../../platform/ids.ts';
import { layout } from '../../platform/layout.ts';
import { issue } from './mint.ts';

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
  await context.table.write({
    action: 'put',
    key: layout.organisation(orgId),
    item: { id: orgId, name, version: 1 },
    if: 'absent',
  });
  const { value, writes, event } = issue(context, orgId, { role: 'admin' }, { access: 'own', environment: 'live' });
  await context.table.write(
    ...writes,
    ...auditWrites(context, orgId, { actor: 'iam', route: 'orderonce init' }, event),
  );
  return { organisationId: orgId, keyId: value.credential.id, apiKey: value.secret };
}
