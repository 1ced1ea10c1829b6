import * as z from 'zod/mini';
import { isAccountId } from '../accounts/account.ts';
import { keyFault, MAX_KEY_CHARACTERS } from '../idempotency/keyed-request.ts';
import { compare, type Decimal, MAX_FRACTION_DIGITS, MAX_INTEGER_DIGITS, parseDecimal } from '../platform/decimal.ts';
import { ID_CHARACTER } from '../platform/ids.ts';
import { type FieldError, refuseFields } from '../platform/refusal.ts';
import { characterCount, excerpt, isPrintable } from '../platform/text.ts';
import { Refused } from './reply.ts';

/** The building blocks of request schemas. Each takes the spellings that people use, and gives one. */

export class Fault {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** A field's usual spelling, as JSON Schema. Zod cannot see into a transform, so the OpenAPI document shows this. */
export type Form = z.core.JSONSchemaMeta & { type: 'string' | 'integer' | ['string', 'number' | 'integer'] };

/** A required field, read from the text of a JSON string or, if its form allows, of a JSON number. */
export function field<T>(form: Form, read: (text: string) => T | Fault): z.ZodMiniType<T> {
  const numeric = form.type !== 'string';
  const schema = z.transform((input: unknown, context) => {
    const text = numeric && typeof input === 'symbol' ? input.description : input;
    const wrongType = input == null ? 'is required' : `must be a ${numeric ? 'number' : 'string'}`;
    const value = typeof text === 'string' ? read(text) : new Fault(wrongType);
    if (!(value instanceof Fault)) return value;
    context.issues.push({ code: 'custom', input, message: value.message });
    return z.NEVER;
  });
  z.globalRegistry.add(schema, form);
  return schema;
}

/** `null` means absent. */
export const optional = <T>(schema: z.ZodMiniType<T>) =>
  z.optional(
    z.pipe(
      z.nullable(schema),
      z.transform((value) => value ?? undefined),
    ),
  );

/** For a setting that stays as it is when it is left out. `null` removes it. */
export const removable = <T>(schema: z.ZodMiniType<T>) =>
  z.optional(
    z.nullable(schema).register(z.globalRegistry, { description: 'Left out, it stays as it is. `null` removes it.' }),
  );

/** For clients that send an empty string for what they leave out. */
export const blankAsAbsent = <T>(schema: z.ZodMiniType<T>) =>
  z.optional(
    z.pipe(
      z.transform((input: unknown) => (input === '' ? null : input)),
      optional(schema),
    ),
  );

/** Takes other spellings of what `schema` takes. */
export function respelt<T>(respell: (raw: string) => string, schema: z.ZodMiniType<T>): z.ZodMiniType<T> {
  const respelling = z.transform((input: unknown) => (typeof input === 'string' ? respell(input) : input));
  return z.pipe(respelling, schema);
}

export function mapped<T, U>(schema: z.ZodMiniType<T>, map: (value: T) => U): z.ZodMiniType<U> {
  const mapping = z.transform(map);
  // Zod describes a pipe that starts with a transform by its far end, so the form must be there too.
  const form = z.globalRegistry.get(schema);
  if (form) z.globalRegistry.add(mapping, form);
  return z.pipe(schema, mapping);
}

/** Refuses a value of `schema` in which `faultOf` finds a fault. */
export const satisfying = <T>(schema: z.ZodMiniType<T>, faultOf: (value: T) => string | undefined): z.ZodMiniType<T> =>
  schema.check(({ value, issues }) => {
    const message = issues.length === 0 && faultOf(value);
    if (message) issues.push({ code: 'custom', input: value, message });
  });

export const text = (maxCharacters: number): z.ZodMiniType<string> =>
  field({ type: 'string', minLength: 1, maxLength: maxCharacters }, (raw) => {
    const value = raw.trim().normalize();
    if (value === '') return new Fault('must not be empty');
    if (characterCount(value) > maxCharacters) return new Fault(`must have at most ${maxCharacters} characters`);
    return isPrintable(value) ? value : new Fault('must not hold control characters, bidi marks or U+FFFD');
  });

/** Taken exactly as given, as an `Idempotency-Key` is. */
export const key = field({ type: 'string', minLength: 1, maxLength: MAX_KEY_CHARACTERS }, (value) => {
  const fault = keyFault(value);
  return fault ? new Fault(fault) : value;
});

export const choice = <const T extends string>(options: readonly T[]): z.ZodMiniType<T> =>
  field(
    { type: 'string', enum: options },
    (value) =>
      options.find((option) => option.toLowerCase() === value.trim().toLowerCase()) ??
      new Fault(`must be one of ${options.join(', ')}`),
  );

const decimal = (bounds: object, allows: (value: Decimal) => boolean, otherwise: string): z.ZodMiniType<Decimal> =>
  field({ type: ['string', 'number'], format: 'decimal', ...bounds }, (value) => {
    const parsed = parseDecimal(value.trim());
    if ('value' in parsed) return allows(parsed.value) ? parsed.value : new Fault(otherwise);
    return parsed.fault === 'not_a_number'
      ? new Fault('must be a number such as "1250.5", with a point for decimals and no thousands separator')
      : new Fault(
          `must have at most ${MAX_INTEGER_DIGITS} digits before the point and ${MAX_FRACTION_DIGITS} after it`,
        );
  });

export const positiveDecimal = decimal(
  { exclusiveMinimum: 0 },
  (value) => compare(value, '0') > 0,
  'must be greater than zero',
);
export const decimalOrZero = decimal({ minimum: 0 }, (value) => compare(value, '0') >= 0, 'must not be negative');
/** For what is passed on as a JSON number. */
export const signedDecimal = decimal(
  { exclusiveMinimum: -1e15, exclusiveMaximum: 1e15 },
  (value) => Math.abs(Number(value)) < 1e15,
  'must be smaller than 1e15',
);

const VENUE_ID = /^\w[\w.-]{0,63}$/;

/** A ticket, or whatever else a venue calls an order or a position. It goes into the venue's paths. */
export const venueId = field({ type: ['string', 'integer'], pattern: VENUE_ID.source }, (raw) => {
  const value = raw.trim();
  // Taken for a position that is not open, an order's id would make its close a success.
  if (/^(ord|op|bat|acc)_/.test(value))
    return new Fault("must be the venue's own id, such as an order's positionId, and not Orderonce's");
  return VENUE_ID.test(value) ? value : new Fault("must be the venue's id: letters, digits, dots and dashes");
});

export const accountId = field({ type: 'string', pattern: `^acc_${ID_CHARACTER}{12}$` }, (raw) =>
  isAccountId(raw.trim()) ? raw.trim() : new Fault('must be an account id, as in acc_...'),
);

export const integer = (min: number, max: number): z.ZodMiniType<number> =>
  field({ type: 'integer', minimum: min, maximum: max }, (value) => {
    const parsed = parseDecimal(value.trim());
    const number = 'value' in parsed ? Number(parsed.value) : Number.NaN;
    const fits = Number.isInteger(number) && number >= min && number <= max;
    return fits ? number : new Fault(`must be a whole number from ${min} to ${max}`);
  });

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

export const pageLimit = z._default(integer(1, MAX_PAGE), DEFAULT_PAGE);

export const cursor = (form: RegExp) =>
  optional(
    field({ type: 'string' }, (value) =>
      form.test(value) ? value : new Fault('must be a nextCursor from this route'),
    ),
  );

/** Its length is judged first, so that a list which is too long costs nothing to refuse. */
export function list<T>(item: z.ZodMiniType<T>, max: number): z.ZodMiniType<T[]> {
  const sized = z.transform((input: unknown, context): unknown[] => {
    if (Array.isArray(input) && input.length >= 1 && input.length <= max) return input;
    context.issues.push({ code: 'custom', input, message: `must be a list of 1 to ${max}` });
    return z.NEVER;
  });
  return z.pipe(sized, z.array(item).register(z.globalRegistry, { minItems: 1, maxItems: max }));
}

/** One value, or an object with a value for each name. A union would not say which of its entries is wrong. */
export function oneOrByName<T>(
  value: z.ZodMiniType<T>,
  name: z.ZodMiniType<string>,
  max: number,
): z.ZodMiniType<T | Record<string, T>> {
  const schema = z.transform((input: unknown, context): T | Record<string, T> => {
    const fail = (message: string, ...path: string[]): void =>
      void context.issues.push({ code: 'custom', input, message, path });
    function read<U>(part: z.ZodMiniType<U>, raw: unknown, ...path: string[]): U {
      const { data, error } = part.safeParse(raw);
      for (const { message } of error?.issues ?? []) fail(message, ...path);
      return data as U;
    }
    if (typeof input !== 'object' || input === null || Array.isArray(input)) return read(value, input);
    const given = Object.entries(input);
    if (given.length < 1 || given.length > max) {
      fail(`must have 1 to ${max} entries`);
      return z.NEVER;
    }
    const entries = new Map<string, T>();
    for (const [rawName, raw] of given) {
      const path = excerpt(rawName, 80);
      const known = read(name, rawName, path);
      if (known !== undefined && entries.has(known)) fail('is given twice', path);
      entries.set(known, read(value, raw, path));
    }
    return Object.fromEntries(entries);
  });
  const form = z.globalRegistry.get(value);
  const byName = { type: 'object', additionalProperties: form, minProperties: 1, maxProperties: max };
  z.globalRegistry.add(schema, { anyOf: [form, byName] });
  return schema;
}

export const flag = z.boolean('must be true or false');

const RFC_3339 = z.iso.datetime({ offset: true });

/** In epoch milliseconds. A time with no zone could be hours out, so it is refused. */
export const instant = field({ type: 'string', format: 'date-time' }, (value) => {
  // In a query, an unescaped plus sign arrives as a space.
  const iso = value
    .trim()
    .toUpperCase()
    .replace(/^(.{10}) /, '$1T')
    .replace(/ (\d\d:\d\d)$/, '+$1');
  if (RFC_3339.safeParse(iso).success) return Date.parse(iso);
  return new Fault('must be a date and time with seconds and a zone, such as "2027-01-04T14:30:00Z"');
});

/** Refuses a member that it does not know, since a mistyped `limit_price` must not leave a market order. */
export function object<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  const squashed = (name: string): string => name.replace(/[^a-z]/gi, '').toLowerCase();
  const hint = (name: string): string => {
    const meant = Object.keys(shape).find((known) => squashed(known) === squashed(name));
    const names = Object.keys(shape).join(', ');
    return meant ? `did you mean ${meant}?` : names ? `the fields are ${names}` : 'this takes no fields';
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? `is not known; ${hint(issue.keys[0] ?? '')}` : 'must be a JSON object',
  });
}

type Variant = z.core.$ZodTypeDiscriminable & { shape: z.core.$ZodLooseShape };

/** One of several objects, told apart by the literal in `tag`, whose case does not matter. One may make it optional. */
export function tagged<const Variants extends readonly [Variant, ...Variant[]]>(tag: string, variants: Variants) {
  const tags: string[] = variants.map((variant) => [...variant.shape[tag]._zod.values][0]);
  const normalise = (input: unknown): unknown => {
    const given = (input as Record<string, unknown> | null | undefined)?.[tag];
    if (given === null) return { ...(input as object), [tag]: undefined };
    const meant = typeof given === 'string' && tags.find((known) => known.toLowerCase() === given.trim().toLowerCase());
    return meant ? { ...(input as object), [tag]: meant } : input;
  };
  const error = (issue: { code?: string }): string =>
    issue.code === 'invalid_type' ? 'must be a JSON object' : `must be one of ${tags.join(', ')}`;
  return z.pipe(z.transform(normalise), z.discriminatedUnion(tag, variants, { error }));
}

export function validate<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const errors = result.error.issues.flatMap(({ path, message, ...issue }): FieldError[] =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((name, index) => ({
          field: [...path, excerpt(name, 80)].join('.'),
          message: index === 0 ? message : 'is not known',
        }))
      : [{ field: path.join('.') || 'body', message }],
  );
  throw new Refused(refuseFields(errors));
}
