import { accountIdOf } from '../model/id.ts';
import type { Operation } from '../model/operation.ts';

export function byAccount(operations: Operation[]): Map<string, Operation[]> {
  const groups = new Map<string, Operation[]>();
  for (const operation of operations) {
    const accountId = accountIdOf(operation.id);
    const group = groups.get(accountId) ?? [];
    groups.set(accountId, group);
    group.push(operation);
  }
  return groups;
}
