/** This folder is also packed alone, and runs in browsers: it imports nothing from outside itself. */

export type { Reply } from './attempt.ts';
export { OrderonceClient } from './client.ts';
export { OrderonceError, OutcomeUnknownError, RefusedError, UnavailableError } from './errors.ts';
export { checkedKey, deriveKey, type KeyPart, randomKey } from './keys.ts';
export type * from './options.ts';
export { isSettled } from './settle.ts';
export type { Method } from './transport.ts';
export type * from './types.ts';
