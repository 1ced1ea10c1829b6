import type { Role } from '../../../accounts/credentials/credential.ts';
import { pageOf } from '../../../orders/views/schemas/common.ts';
import { CREDENTIAL_KINDS } from '../../provisioning/credentials.ts';
import { ShortListQuery } from '../../short-list.ts';
import { created, DONE, ok, type Section } from '../description.ts';
import { Credential, withSecret } from '../schemas/access.ts';

const WORDS: Record<Role, { name: string; noun: string; description: string }> = {
  admin: {
    name: 'AdminKey',
    noun: 'admin key',
    description: 'It has `own` access, or `manage` if it has `accountIds`.',
  },
  token: { name: 'TradingToken', noun: 'trading token', description: 'It has `trade` access.' },
  agent: { name: 'AgentKey', noun: 'agent key', description: 'It trades within `limits`, which nothing can change.' },
  sandbox: { name: 'SandboxKey', noun: 'sandbox key', description: 'It trades only on paper accounts.' },
  readonly: { name: 'ReadonlyKey', noun: 'read-only key', description: 'It has `read` access.' },
  narrowed: {
    name: 'NarrowedToken',
    noun: 'narrowed token',
    description: "It has the caller's access, `trade` at most, and dies when any ancestor is revoked or rotated.",
  },
};

function routesFor(role: Role): Section['routes'] {
  const { path, field, body, rotates } = CREDENTIAL_KINDS[role];
  const { name, noun, description } = WORDS[role];
  const minted = withSecret(`Minted${name}`, Credential, field);
  return {
    [`POST ${path}`]: {
      operationId: `create${name}`,
      summary: `Create a new ${noun}`,
      description,
      body,
      answers: created(minted),
    },
    [`GET ${path}`]: {
      operationId: `list${name}s`,
      summary: `List ${noun}s`,
      query: ShortListQuery,
      answers: ok(pageOf(Credential), 'Those that are live.'),
    },
    [`DELETE ${path}/{id}`]: { operationId: `revoke${name}`, summary: `Revoke one ${noun}`, answers: DONE },
    ...(rotates && {
      [`POST ${path}/{id}/rotate`]: {
        operationId: `rotate${name}`,
        summary: `Rotate one ${noun}`,
        description: 'The old secret stops working at once. A key cannot rotate itself.',
        answers: ok(minted, 'The same id, with a new secret.'),
      },
    }),
  };
}

export const CREDENTIALS: Section = {
  name: 'API keys',
  description: 'A secret is shown once. A replay has the same id, and the secret as null.',
  routes: Object.assign({}, ...(Object.keys(WORDS) as Role[]).map(routesFor)),
};
