import type { Context } from '../core/context.ts';
import type { Hook } from '../guards/hooks.ts';
import { type Change, changed } from '../idempotency/change.ts';
import { layout } from '../store/layout.ts';
import type { Write } from '../store/table.ts';
import { type Switchable, switched } from './kill-switch.ts';

/** Stored format. Every order reads it, in the same call as its account. */
export interface Organisation extends Switchable {
  id: string;
  name: string;
  version: number;
  hooks?: Hook[];
}

export const readOrganisation = async ({ table }: Context, id: string): Promise<Organisation> =>
  (await table.get<Organisation>(layout.organisation(id))) ?? { id, name: '', version: 0 };

export const organisationWrite = (next: Organisation): Write => ({
  action: 'put',
  key: layout.organisation(next.id),
  item: { ...next, version: next.version + 1 },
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
