import type { Content, Schema } from './description.ts';
import { type JsonSchema, toJsonSchema } from './json-schema.ts';

type Kind = 'schemas' | 'parameters' | 'headers' | 'responses';

/** What operations share. Each is added as it is referred to, so none is unused. */
export class Components {
  readonly all: Record<Kind, Record<string, object>> = { schemas: {}, parameters: {}, headers: {}, responses: {} };

  refer(kind: Kind, name: string, make: () => object): { $ref: string } {
    this.all[kind][name] ??= make();
    return { $ref: `#/components/${kind}/${name}` };
  }

  schema(source: Schema): JsonSchema {
    const { schema, definitions } = toJsonSchema(source);
    Object.assign(this.all.schemas, definitions);
    return schema;
  }

  content(content: Content): object {
    return Object.fromEntries(Object.entries(content).map(([type, source]) => [type, { schema: this.schema(source) }]));
  }
}
