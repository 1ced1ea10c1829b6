import type { Caller, Environment } from '../../domain/attribution.ts';
import { ID_CHARACTER, type Random } from '../../platform/ids.ts';

const API_KEY = new RegExp(`^ook_(live|sandbox)_(${ID_CHARACTER}{12})(${ID_CHARACTER}{12})_${ID_CHARACTER}{40}$`);

export const apiKeyFor = (random: Random, { orgId, environment, credentialId }: Caller): string =>
  `ook_${environment}_${orgId.slice(-12)}${credentialId.slice(-12)}_${random(40)}`;

/** Who the key claims to be. It is only a claim until `authenticate` has said so. */
export function claimedCaller(apiKey: string): Caller | undefined {
  const [, environment, org, id] = API_KEY.exec(apiKey) ?? [];
  if (!environment) return undefined;
  return { orgId: `org_${org}`, environment: environment as Environment, credentialId: `key_${id}` };
}
