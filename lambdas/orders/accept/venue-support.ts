import type { Instruction } from '../../domain/instruction.ts';
import type { Terms } from '../../domain/terms.ts';
import { COMMON_FIELDS, type Venue } from '../../domain/venue.ts';
import { stated } from '../../platform/digest.ts';
import type { FieldError } from '../../platform/refusal.ts';

/** What in this instruction the venue cannot carry out. A field that its adapter does not name is refused, never dropped. */
export function unsupportedAt(venue: Omit<Venue, 'send'>, instruction: Instruction): FieldError[] {
  const { orderFields = COMMON_FIELDS, native } = venue;
  const own = venue.unsupported(instruction);
  const fields = instruction.kind === 'place' ? Object.keys(stated(instruction.terms)) : [];
  const options = native ? [] : Object.keys(instruction.native ?? {});
  const unnamed = [
    ...options.map((field) => ({ field, message: 'is a MetaTrader option' })),
    ...fields
      .filter((field) => !orderFields.includes(field as keyof Terms))
      .map((field) => ({ field, message: "is not supported by this account's venue" })),
  ];
  // The adapter's own words say more.
  return [...unnamed.filter(({ field }) => !own.some((error) => error.field === field)), ...own];
}
