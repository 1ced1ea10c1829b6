import { LRUCache } from '@aws-lambda-powertools/commons/utils/lru-cache';
import type { Id } from '../model/id.ts';

/**
 * Which operation each key hash led to when this instance accepted it. It lets a retry ask for its operation in the
 * same call as its key. It decides nothing: both are read afresh, and the key says whether the guess was right.
 */
export interface RecentKeys {
  get(keyHash: string): Id | undefined;
  add(keyHash: string, id: Id): void;
}

/** An instance serves one request at a time, so these last through minutes of retries. */
const MAX_KEYS = 1_000;

export const recentKeys = (): RecentKeys => new LRUCache<string, Id>({ maxSize: MAX_KEYS });
