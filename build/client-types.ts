import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { compile, type JSONSchema } from 'json-schema-to-typescript';
import type { oas31 } from 'zod-openapi';
import { openApiDocument } from './openapi/document.ts';

const BANNER = '// Generated from the OpenAPI document by `npm run generate`. Do not edit.\n';
const OPTIONS = { bannerComment: '', ignoreMinAndMaxItems: true, additionalProperties: false };

/** What the client has no method for, and the forms of an answer that it takes apart. */
const UNUSED = /^(Meta|Paper|Profile|SymbolsFile|Minted|Rejected|Gateway)/;

/** Refers to other types by name. In a request a time may be a `Date`, which the client writes as the API takes it. */
const withTsTypes = (schema: object, isRequest: boolean): JSONSchema =>
  JSON.parse(JSON.stringify(schema), (_name, node: JSONSchema | null) => {
    if (node?.$ref) return { description: node.description, tsType: node.$ref.split('/').at(-1) };
    return isRequest && node?.format === 'date-time' ? { ...node, tsType: 'string | Date' } : node;
  });

function querySchema({ operationId, parameters }: oas31.OperationObject): [string, object][] {
  const query = (parameters as oas31.ParameterObject[]).filter((parameter) => parameter.in === 'query');
  const properties = Object.fromEntries(
    query.map(({ name, description, schema }) => [name, { description, ...schema }]),
  );
  const required = query.filter((parameter) => parameter.required).map(({ name }) => name);
  return query.length > 0 ? [[`${operationId}Query`, { type: 'object', properties, required }]] : [];
}

/** Types for the document's schemas, and for the query of each `/v1` read. */
export async function clientTypes(): Promise<string> {
  const { components, paths = {} } = openApiDocument();
  const queries = Object.entries(paths).flatMap(([path, { get }]) =>
    get && path.startsWith('/v1/') ? querySchema(get) : [],
  );
  const schemas = [...Object.entries(components?.schemas ?? {}), ...queries].filter(([name]) => !UNUSED.test(name));
  const types = schemas.map(([name, schema]) =>
    compile(withTsTypes(schema, /(Request|Query)$/.test(name)), name, OPTIONS),
  );
  return [BANNER, ...(await Promise.all(types))].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(new URL('../lib/client/generated.ts', import.meta.url), await clientTypes());
