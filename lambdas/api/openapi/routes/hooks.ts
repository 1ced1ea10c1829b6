import { pageOf } from '../../../orders/views/schemas/common.ts';
import { Delivery } from '../../../orders/views/schemas/webhook.ts';
import { HOOK_PATHS, HookBody } from '../../provisioning/hooks.ts';
import { PageQuery } from '../../routes/lists.ts';
import { ShortListQuery } from '../../short-list.ts';
import { created, DONE, named, ok, type Section } from '../description.ts';
import { Hook, withSecret } from '../schemas/access.ts';

const HookWithSecret = withSecret('HookWithSecret', Hook, 'secret');
const body = named('HookRequest', HookBody);

const routesFor = (path: string, name: string, noun: string, description: string): Section['routes'] => ({
  [`POST ${path}`]: {
    operationId: `create${name}`,
    summary: `Add a ${noun}`,
    description,
    body,
    answers: created(HookWithSecret),
  },
  [`GET ${path}`]: {
    operationId: `list${name}s`,
    summary: `List ${noun}s`,
    query: ShortListQuery,
    answers: ok(pageOf(Hook), `The ${noun}s.`),
  },
  [`POST ${path}/{id}/rotate-secret`]: {
    operationId: `rotate${name}Secret`,
    summary: `Rotate a ${noun}'s secret`,
    answers: ok(HookWithSecret, 'The same id, with a new secret.'),
  },
  [`DELETE ${path}/{id}`]: { operationId: `delete${name}`, summary: `Remove a ${noun}`, answers: DONE },
});

export const HOOKS: Section = {
  name: 'Hooks',
  description: 'Services of yours that Orderonce calls, signing as Standard Webhooks specifies.',
  routes: {
    ...routesFor(
      HOOK_PATHS.hooks,
      'Hook',
      'pre-trade hook',
      'It gets a POST for each order, and must answer `{"allow": true}`.',
    ),
    ...routesFor(
      HOOK_PATHS.webhooks,
      'Webhook',
      'webhook',
      'It gets a `WebhookEvent` for each outcome, fill and close, and must answer 2xx.',
    ),
    [`GET ${HOOK_PATHS.webhooks}/{id}/deliveries`]: {
      operationId: 'listDeliveries',
      summary: 'List the events that a webhook has not taken',
      query: PageQuery,
      answers: ok(pageOf(Delivery), 'Newest first.'),
    },
  },
};
