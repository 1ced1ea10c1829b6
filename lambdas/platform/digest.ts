import { hash } from 'node:crypto';

/** Leaves out the members that are undefined, so that spreading it overwrites nothing with them. */
export const stated = <T extends object>(record: T): Partial<T> =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as Partial<T>;

export const digest = (text: string): string => hash('sha256', text, 'base64url');

/** JSON that is the same for any order of the members, at any depth. */
export const sortedJson = (value: unknown): string =>
  JSON.stringify(value, (_name, member: unknown) =>
    typeof member === 'object' && member !== null && !Array.isArray(member)
      ? Object.fromEntries(Object.entries(member).sort(([left], [right]) => (left < right ? -1 : 1)))
      : member,
  );

/** The same for any order of the members, and for a member that is undefined or left out. */
export const digestOf = (record: object): string => digest(JSON.stringify(Object.entries(stated(record)).sort()));
