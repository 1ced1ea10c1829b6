import type { Context } from '../domain/context.ts';
import { type Change, changed } from '../idempotency/change.ts';
import { layout, OPEN_INDEX, openShard } from '../platform/layout.ts';
import type { Write } from '../platform/table.ts';
import type { Hook } from './hooks/hook.ts';
import { type Switchable, switched } from './kill-switch.ts';

/** Stored format. Every order reads it, in the same call as its account. */
export interface Organisation extends Switchable {
  id: string;
  name: string;
  version: number;
  hooks?: Hook[];
  webhooks?: Hook[];
}

export const readOrganisation = async ({ table }: Context, id: string): Promise<Organisation> =>
  (await table.get<Organisation>(layout.organisation(id))) ?? { id, name: '', version: 0 };

export const organisationWrite = (next: Organisation): Write => ({
  action: 'put',
  key: layout.organisation(next.id),
  // With a webhook, the sweep must look after it.
  item: {
    ...next,
    version: next.version + 1,
    [OPEN_INDEX.attribute]: next.webhooks?.length ? openShard(next.id.charCodeAt(4)) : undefined,
  },
  if: { version: next.version },
});

export function switchOrganisation(
  context: Context,
  organisation: Organisation,
  undeployed: boolean,
): Change<undefined> {
  const next = { ...organisation, ...switched(context, organisation, undeployed) };
  return changed(
    undefined,
    undeployed ? 'organisation.undeployed' : 'organisation.deployed',
    {},
    organisationWrite(next),
  );
}
