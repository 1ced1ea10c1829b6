import { requireAccount } from '../accounts/account.ts';
import { addsExposure, isStopped } from '../accounts/kill-switch.ts';
import { readOrganisation } from '../accounts/organisation.ts';
import { type Conclusion, rejected } from '../model/conclusion.ts';
import { acceptedAtMs } from '../model/id.ts';
import type { Operation } from '../model/operation.ts';
import type { Command } from '../venues/venue.ts';
import type { Job } from './job.ts';

const SWITCHED_OFF = rejected(
  'account_undeployed',
  'The account or its organisation was undeployed before this was sent.',
);

/**
 * Why a queued operation may no longer go, if it may not. It is read afresh for each attempt, as a batch may be many
 * seconds into its legs when a switch is thrown. For an amendment it is asked again with the prepared `command`.
 */
export async function recheck(
  { context, account }: Job,
  { id, orgId, instruction }: Operation,
  _command?: Command,
): Promise<Conclusion | undefined> {
  if (!addsExposure(instruction)) return undefined;
  const switches = await Promise.all([requireAccount(context, orgId, account.id), readOrganisation(context, orgId)]);
  return switches.some((one) => isStopped(one, acceptedAtMs(id))) ? SWITCHED_OFF : undefined;
}
