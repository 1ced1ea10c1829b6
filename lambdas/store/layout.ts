import type { Key } from './table.ts';

/** Where each item lives. This is stored format: an item that moves is an item forgotten. */
export const layout = {
  organisation: (orgId: string): Key => ({ pk: `ORG#${orgId}`, sk: 'ORG' }),
  credential: (orgId: string, id: string): Key => ({ pk: `ORG#${orgId}`, sk: `CRED#${id}` }),
  // Filed under its organisation, so that no lookup can reach another's.
  account: (orgId: string, id: string): Key => ({ pk: `ORG#${orgId}`, sk: `ACC#${id}` }),
  auditEvent: (orgId: string, serial: string): Key => ({ pk: `AUDIT#${orgId}`, sk: `E#${serial}` }),
  /** `hash` comes from Powertools with its `K#` prefix. */
  keyRecord: (hash: string): Key => ({ pk: hash, sk: 'KEY' }),
  order: (accountId: string, serial: string): Key => ({ pk: `A#${accountId}`, sk: `O#${serial}` }),
  clientOrderId: (accountId: string, id: string): Key => ({ pk: `A#${accountId}`, sk: `C#${id}` }),
  unresolved: (accountId: string, termsHash: string): Key => ({ pk: `A#${accountId}`, sk: `U#${termsHash}` }),
};

/** Epoch seconds, as DynamoDB's TTL requires. */
export const TTL_ATTRIBUTE = 'ttl';

/** A sparse index of unsettled operations and working orders, spread so that no index key takes every write. */
export const OPEN_INDEX = {
  name: 'open',
  attribute: 'openShard',
  shards: ['0', '1', '2', '3', '4', '5', '6', '7'],
} as const;
