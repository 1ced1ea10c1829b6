import pLimit from 'p-limit';

/**
 * Maps with at most `limit` at work. After a failure it starts no more, and throws only when the rest have ended:
 * Lambda freezes a function that has answered, and a send left in flight could go out when it thaws.
 */
export async function concurrently<T, U>(
  items: Iterable<T>,
  limit: number,
  work: (item: T) => Promise<U>,
): Promise<U[]> {
  const failures: unknown[] = [];
  const results = await pLimit(limit).map(items, (item) =>
    failures.length > 0 ? undefined : work(item).catch((error: unknown) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return results as U[];
}
