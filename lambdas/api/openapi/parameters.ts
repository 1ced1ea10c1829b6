import * as z from 'zod';
import { MAX_WAIT_MS, SECOND_MS } from '../../platform/timing.ts';
import { MAX_ACTOR_CHARACTERS, MAX_REASON_CHARACTERS } from '../headers.ts';
import { ReadPath } from '../metatrader/reads.ts';
import { accountId, key, venueId } from '../schema.ts';
import type { Components } from './components.ts';
import type { Description, Schema } from './description.ts';
import type { JsonSchema } from './json-schema.ts';

const IN_PATH: Record<string, Schema> = { ...ReadPath.shape, accountId, fileName: venueId };

const EITHER_ACCOUNT_ID = "Orderonce's id for the account, or the venue's own.";

export const pathParameters = (components: Components, path: string): object[] =>
  [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => ({
    name,
    in: 'path',
    required: true,
    description: name === 'id' && /(accounts|mt4|mt5)\/\{id\}/.test(path) ? EITHER_ACCOUNT_ID : undefined,
    schema: components.schema(IN_PATH[name] ?? z.string()),
  }));

export function queryParameters(components: Components, query: Schema): object[] {
  const { properties = {}, required = [] } = components.schema(query);
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, { description, ...schema }]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    description,
    schema,
  }));
}

const keyHeader = (description: string, required = false) => ({
  name: 'Idempotency-Key',
  required,
  description: `One for each intent, and the same on every retry. ${description}`,
  schema: key,
});

const HEADERS = {
  RequiredKey: keyHeader('Only a dry run can do without it.', true),
  KeyOrClientOrderId: keyHeader("Required, unless the body's `clientOrderId` stands in for it."),
  KeyOrClientId: keyHeader("Without it the body's `clientId` is the key. With neither, a retry is a new trade."),
  OptionalKey: keyHeader('It is private to the API key that calls. Without it, a retry is a new call.'),
  TransactionId: {
    name: 'transaction-id',
    description: "MetaApi's name for `Idempotency-Key`. If both are sent, they must be the same.",
    schema: key,
  },
  Prefer: {
    name: 'Prefer',
    description:
      `\`wait=N\` holds the answer for up to N seconds (${MAX_WAIT_MS / SECOND_MS} at most), until the first call with ` +
      'this key has ended and its trade has settled. On a `/v1` trade, `respond-async` answers once it is stored.',
    schema: z.string().meta({ examples: ['wait=10', 'respond-async'] }),
  },
  Actor: {
    name: 'X-Actor',
    description: 'Who acts, for the audit log. The prefixes `api-key:`, `user:` and `firebase:` are reserved.',
    schema: z.string().max(MAX_ACTOR_CHARACTERS),
  },
  Reason: {
    name: 'X-Reason',
    description: `Why, for the audit log. Percent-encoded; at most ${MAX_REASON_CHARACTERS} characters once decoded.`,
    schema: z.string(),
  },
};

const KEY_HEADERS: Record<NonNullable<Description['keyedBy']>, (keyof typeof HEADERS)[]> = {
  header: ['RequiredKey'],
  header_or_client_order_id: ['KeyOrClientOrderId'],
  header_or_client_id: ['KeyOrClientId'],
  header_or_transaction_id: ['OptionalKey', 'TransactionId'],
};

/** The headers of a call that changes something. */
export const changeHeaders = (components: Components, keyedBy: Description['keyedBy']): object[] =>
  ([...(keyedBy ? KEY_HEADERS[keyedBy] : (['OptionalKey'] as const)), 'Prefer', 'Actor', 'Reason'] as const).map(
    (name) =>
      components.refer('parameters', name, () => ({
        ...HEADERS[name],
        in: 'header',
        schema: components.schema(HEADERS[name].schema),
      })),
  );
