/** Leaves out the members that are undefined, so that spreading it overwrites nothing with them. */
export const stated = <T extends object>(record: T): Partial<T> =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as Partial<T>;
