import * as z from 'zod';
import type { ZodOpenApiRequestBodyObject } from 'zod-openapi';
import { MAX_FILE_BYTES } from '../../lambdas/accounts/provisioning/profiles.ts';
import { ReadPath } from '../../lambdas/api/metatrader/reads.ts';
import { MAX_ACTOR_CHARACTERS, MAX_REASON_CHARACTERS } from '../../lambdas/api/request.ts';
import type { Contract } from '../../lambdas/api/route.ts';
import { accountId, key, venueId } from '../../lambdas/api/schema.ts';
import { MAX_WAIT_MS, SECOND_MS } from '../../lambdas/platform/timing.ts';
import { ADAPTERS } from '../../lambdas/venues/adapters.ts';
import { GLOSSARY } from './glossary.ts';

type Schema = z.core.$ZodType;

export const isRequired = (schema: Schema): boolean => !z.safeParse(schema, undefined).success;

const parameter = (schema: Schema, param: z.core.GlobalMeta['param']) => z.optional(schema).meta({ param });

const header = (id: string, name: string, schema: Schema, description: string, required?: true) =>
  parameter(schema, { in: 'header', id, name, description, required });

const keyHeader = (id: string, rule: string, required?: true) =>
  header(id, 'Idempotency-Key', key, `One for each intent, and the same on every retry. ${rule}`, required);

const OPTIONAL_KEY = keyHeader(
  'OptionalKey',
  'It is private to the API key that calls. Without it, a retry is a new call.',
);

const KEY_HEADERS = {
  optional: [OPTIONAL_KEY],
  header: [keyHeader('RequiredKey', 'Only a dry run can do without it.', true)],
  clientOrderId: [keyHeader('KeyOrClientOrderId', "Required, unless the body's `clientOrderId` stands in for it.")],
  clientId: [
    keyHeader('KeyOrClientId', "Without it the body's `clientId` is the key. With neither, a retry is a new trade."),
  ],
  'transaction-id': [
    OPTIONAL_KEY,
    header(
      'TransactionId',
      'transaction-id',
      key,
      "MetaApi's name for `Idempotency-Key`. If both are sent, they must be the same.",
    ),
  ],
};

const CHANGE_HEADERS = [
  header(
    'Prefer',
    'Prefer',
    z.string().meta({ examples: ['wait=10', 'respond-async'] }),
    `\`wait=N\` holds the answer for up to N seconds (${MAX_WAIT_MS / SECOND_MS} at most), until the first call with ` +
      'this key has ended and its trade has settled. On a `/v1` trade, `respond-async` answers once it is stored.',
  ),
  header(
    'Actor',
    'X-Actor',
    z.string().max(MAX_ACTOR_CHARACTERS),
    'Who acts, for the audit log. The prefixes `api-key:`, `user:` and `firebase:` are reserved.',
  ),
  header(
    'Reason',
    'X-Reason',
    z.string(),
    `Why, for the audit log. Percent-encoded; at most ${MAX_REASON_CHARACTERS} characters once decoded.`,
  ),
];

const IN_PATH: Record<string, Schema> = { ...ReadPath.shape, accountId, fileName: venueId };

const EITHER_ACCOUNT_ID = "Orderonce's id for the account, or the venue's own.";

export function parametersOf({ query, docs }: Contract, path: string, isKeyed: boolean): z.ZodType[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => {
    const description = name === 'id' && /(accounts|mt4|mt5)\/\{id\}/.test(path) ? EITHER_ACCOUNT_ID : undefined;
    return parameter(IN_PATH[name] ?? z.string(), { in: 'path', name, description, required: true });
  });
  const inQuery = Object.entries(query instanceof z.core.$ZodObject ? query._zod.def.shape : {}).map(([name, schema]) =>
    parameter(schema, { in: 'query', name, description: GLOSSARY[name], required: isRequired(schema) }),
  );
  const keyedBy = docs.keyedBy ?? (docs.outcome ? 'clientOrderId' : 'optional');
  return [...inPath, ...inQuery, ...(isKeyed ? [...KEY_HEADERS[keyedBy], ...CHANGE_HEADERS] : [])];
}

/** Routes that give their bodies one name share the first one's schema and description. */
const namedBodies = new Map<string, Schema>();

function named(schema: Schema, id: string, description?: string): Schema {
  const known = namedBodies.get(id);
  if (known) return known;
  z.globalRegistry.add(schema, { id, description });
  namedBodies.set(id, schema);
  return schema;
}

const file = z.file().min(1).max(MAX_FILE_BYTES);
const UPLOADS = { 'application/octet-stream': { schema: file }, 'multipart/form-data': { schema: z.object({ file }) } };

export function requestBodyOf({ body, docs }: Contract): ZodOpenApiRequestBodyObject | undefined {
  const schema = typeof body === 'function' ? body({ adapters: ADAPTERS }) : body;
  if (!schema) return undefined;
  const json = { schema: docs.body ? named(schema, ...docs.body) : schema };
  // The API reads no body as an empty object.
  const required = docs.upload ?? !z.safeParse(schema, {}).success;
  return { required, content: { 'application/json': json, ...(docs.upload && UPLOADS) } };
}
