import * as z from 'zod';

/**
 * The building blocks of response schemas. The API imports only their types, so none of this is in its bundle. Objects
 * are strict, so that a member which nobody has described fails the tests.
 */

export const decimal = z
  .string()
  .regex(/^-?\d+(\.\d*[1-9])?$/)
  .meta({
    id: 'Decimal',
    description: 'An exact number, with no exponent and no trailing zeros.',
    examples: ['1.085'],
  });

export const time = z.string().meta({ format: 'date-time' });

export const id = (...prefixes: string[]): z.ZodString =>
  z.string().regex(new RegExp(prefixes.map((prefix) => `^${prefix}_`).join('|')));

/** An object that the document has once, under its name. */
export const component = <Shape extends z.ZodRawShape>(name: string, description: string, shape: Shape) =>
  z.strictObject(shape).meta({ id: name, description });

export const pageOf = (item: z.ZodType): z.ZodType =>
  z.strictObject({
    items: z.array(item),
    nextCursor: z.string().nullable().describe('The `cursor` of the next page. Stop at null, not at a short page.'),
  });

/** A `Record` over a union of names, as an enum that says what each means. The compiler then misses none. */
export const explained = <Name extends string>(meanings: Record<Name, string>, lead: string) =>
  z
    .enum(Object.keys(meanings) as Name[])
    .describe(
      [`${lead}\n`, ...Object.entries(meanings).map(([name, meaning]) => `- \`${name}\`: ${meaning}`)].join('\n'),
    );
