import type { Context } from '../../domain/context.ts';
import type { Keyring } from '../../platform/keyring.ts';
import { layout } from '../../platform/layout.ts';
import type { Write } from '../../platform/table.ts';
import type { Credential } from './credential.ts';

/**
 * A token for a paper account's controls names the API key that fetched it, and that key's ancestors. The paper venue
 * cannot read Orderonce's table, so each revocation and rotation writes the key's new version to the venue's own.
 * The token of a key that expires says when.
 */

interface KeyVersion {
  id: string;
  version: number;
}

const TOKEN = /^((?:key_\w+-\d+\.){0,8}(?:until-(\d+)\.)?)([\w-]+)$/;

export const lineageOf = ({ id, version, grant }: Credential): KeyVersion[] => [
  ...(grant.ancestors ?? []),
  { id, version },
];

export function controlToken(keyring: Keyring, accountId: string, credential: Credential): string {
  const { expiresAtMs } = credential.grant;
  const keys = lineageOf(credential)
    .map(({ id, version }) => `${id}-${version}.`)
    .join('');
  const claims = expiresAtMs === undefined ? keys : `${keys}until-${expiresAtMs}.`;
  return claims + keyring.hash('paper-control', `${accountId} ${claims}`);
}

/** `table` and `keyring` are the paper venue's. */
export async function opensControls(
  { table, keyring, clock }: Pick<Context, 'table' | 'keyring' | 'clock'>,
  accountId: string,
  token: string,
): Promise<boolean> {
  const [, claims = '', expiresAtMs = Infinity, hash = ''] = TOKEN.exec(token) ?? [];
  if (!keyring.verify('paper-control', `${accountId} ${claims}`, hash)) return false;
  if (clock.nowMs() >= Number(expiresAtMs)) return false;
  const current = [...claims.matchAll(/(key_\w+)-(\d+)/g)].map(async ([, id = '', version]) => {
    const latest = await table.get<KeyVersion>(layout.keyVersion(id));
    return (latest?.version ?? 0) <= Number(version);
  });
  return (await Promise.all(current)).every(Boolean);
}

/** Commits with a credential's new version, and ends the tokens of its earlier ones. */
export const controlTokenWrites = ({ paper }: Context, { id, version }: Credential): Write[] =>
  paper && version > 1
    ? [{ action: 'put', tableName: paper.tableName, key: layout.keyVersion(id), item: { id, version } }]
    : [];
