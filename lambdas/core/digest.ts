import { hash } from 'node:crypto';
import { stated } from './stated.ts';

export const digest = (text: string): string => hash('sha256', text, 'base64url');

/** The same for any order of the members, and for a member that is undefined or left out. */
export const digestOf = (record: object): string => digest(JSON.stringify(Object.entries(stated(record)).sort()));
