import type { Refusal } from '../platform/refusal.ts';

/** Carries a refusal out of the code that reads a request, which may be many calls deep. Commands return theirs. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.detail);
    this.refusal = refusal;
  }
}

export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refused) return error.refusal;
  throw error;
}
