import * as z from 'zod';
import type { Schema } from './description.ts';
import { GLOSSARY } from './glossary.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const isRequired = (schema: Schema): boolean => !z.safeParse(schema, undefined).success;

/** Puts right what Zod cannot tell of request schemas, whose fields are transforms. */
function amend({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod;
  if (def.type === 'object' && jsonSchema.properties) {
    const required = Object.entries(def.shape).flatMap(([name, field]) => (isRequired(field) ? [name] : []));
    jsonSchema.required = required.length > 0 ? required : undefined;
  }
  if (def.type === 'default') jsonSchema.default = def.defaultValue;
  // Every optional field of a request takes null for absent. The introduction says so once.
  if (def.type === 'pipe' && def.in._zod.def.type === 'nullable') jsonSchema.anyOf = jsonSchema.anyOf?.slice(0, 1);
}

/** A reviver for `JSON.parse`, which visits each node after its children. */
function tidy(name: string, node: unknown): unknown {
  if (name === '$ref') return String(node).replace('#/$defs/', '#/components/schemas/');
  if (name === 'properties') {
    const fields = Object.entries(node as Record<string, JsonSchema>);
    return Object.fromEntries(fields.map(([field, schema]) => [field, glossed(field, schema)]));
  }
  const { anyOf, ...rest } = (node ?? {}) as JsonSchema;
  return anyOf?.length === 1 ? { ...anyOf[0], ...rest } : node;
}

const glossed = (name: string, schema: JsonSchema): JsonSchema =>
  GLOSSARY[name] ? { description: GLOSSARY[name], ...schema } : schema;

/** `definitions` are the named schemas that it refers to. */
export function toJsonSchema(source: Schema): { schema: JsonSchema; definitions: Record<string, JsonSchema> } {
  const raw = z.toJSONSchema(source, {
    io: 'input',
    override: amend,
    // A transform made by `field` has been given its form. Any other would be described as taking anything.
    unrepresentable: ({ zodSchema }) => (z.globalRegistry.has(zodSchema) ? 'any' : 'throw'),
  });
  const { $schema: _dialect, $defs: definitions = {}, ...schema } = JSON.parse(JSON.stringify(raw), tidy);
  return { schema, definitions };
}
