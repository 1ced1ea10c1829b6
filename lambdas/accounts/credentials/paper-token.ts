import type { Context } from '../../domain/context.ts';
import type { Keyring } from '../../platform/keyring.ts';
import { layout } from '../../platform/layout.ts';
import type { Table, Write } from '../../platform/table.ts';
import type { Credential } from './credential.ts';

/**
 * A token for a paper account's controls names the API key that fetched it, and that key's ancestors. The paper venue
 * cannot read Orderonce's table, so each revocation and rotation writes the key's new version to the venue's own.
 */

interface KeyVersion {
  id: string;
  version: number;
}

const TOKEN = /^((?:key_\w+-\d+\.){0,8})([\w-]+)$/;

export const lineageOf = ({ id, version, grant }: Credential): KeyVersion[] => [
  ...(grant.ancestors ?? []),
  { id, version },
];

export function controlToken(keyring: Keyring, accountId: string, lineage: KeyVersion[]): string {
  const keys = lineage.map(({ id, version }) => `${id}-${version}.`).join('');
  return keys + keyring.hash('paper-control', `${accountId} ${keys}`);
}

/** `table` and `keyring` are the paper venue's. */
export async function opensControls(
  table: Table,
  keyring: Keyring,
  accountId: string,
  token: string,
): Promise<boolean> {
  const [, keys = '', hash = ''] = TOKEN.exec(token) ?? [];
  if (!keyring.verify('paper-control', `${accountId} ${keys}`, hash)) return false;
  const current = [...keys.matchAll(/(\w+)-(\d+)/g)].map(async ([, id = '', version]) => {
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
