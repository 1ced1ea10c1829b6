import type { CompletedKey } from './key-record.ts';
import { type Fields, fieldDigests } from './keyed-request.ts';

/** A request that a key may have been used for: what is known of its fields, and what it would have led to. */
export interface Guess {
  fields: Fields;
  pointer: string;
}

/**
 * A key whose record a restore lost. The venue's refs give part of its hash and something of its request, and that is
 * all. The likeliest guess is first. Stored format.
 */
export interface RecoveredKey {
  guesses: [Guess, ...Guess[]];
}

/** The owner of a record that is not in the table. */
export const RECOVERED = 'recovery';

/** Bound to this request if nothing that is known of the lost one contradicts it. */
export function asRecord({ guesses }: RecoveredKey, asked: Fields, fingerprint: string): CompletedKey {
  const fit = guesses.find(({ fields }) => Object.entries(fields).every(([name, value]) => asked[name] === value));
  const { fields, pointer } = fit ?? guesses.find(({ fields }) => fields.route === asked.route) ?? guesses[0];
  return {
    state: 'completed',
    owner: RECOVERED,
    pointer,
    fingerprint: fit ? fingerprint : 'lost in a restore',
    digests: fieldDigests({ ...asked, ...fields }),
  };
}
