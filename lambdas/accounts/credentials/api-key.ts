import type { Caller, Environment } from '../../domain/attribution.ts';
import { ID_CHARACTER, type Random } from '../../platform/ids.ts';

const FORM = `ook_(live|sandbox)_(${ID_CHARACTER}{12})(${ID_CHARACTER}{12})_${ID_CHARACTER}{40}`;
const API_KEY = new RegExp(`^${FORM}$`);
const EMBEDDED = new RegExp(FORM);
/** Looser than a key's form, as one that is cut short or in capitals still gives its secret away. */
const SECRET_PART = /(?<=ook_(?:live|sandbox)_\w{24}_)\w+/gi;

/** The first API key in a text. */
export const apiKeyWithin = (text: string): string | undefined => EMBEDDED.exec(text)?.[0];

/** Keeps the text's length, so that a position in an error is still right. */
export const maskApiKeys = (text: string): string => text.replace(SECRET_PART, (secret) => '*'.repeat(secret.length));

export const apiKeyFor = (random: Random, { orgId, environment, credentialId }: Caller): string =>
  `ook_${environment}_${orgId.slice(-12)}${credentialId.slice(-12)}_${random(40)}`;

/** Who the key claims to be. It is only a claim until `authenticate` has said so. */
export function claimedCaller(apiKey: string): Caller | undefined {
  const [, environment, org, id] = API_KEY.exec(apiKey) ?? [];
  if (!environment) return undefined;
  return { orgId: `org_${org}`, environment: environment as Environment, credentialId: `key_${id}` };
}
