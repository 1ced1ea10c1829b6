import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { parsePublicId } from '../../domain/id.ts';
import { RESOLVED_STATUSES } from '../../domain/resolution.ts';
import { KeyStore } from '../../idempotency/key-store.ts';
import { credentialRequest } from '../../idempotency/mutation.ts';
import { loadKey, runOnce } from '../../idempotency/run-once.ts';
import { resolve } from '../../orders/accept/resolve.ts';
import { voidKey } from '../../orders/accept/void-key.ts';
import { loggedOf, operationView, submissionView } from '../../orders/views/submission.ts';
import { notFound, refuseField } from '../../platform/refusal.ts';
import { type ChangeRequest, changeRoute } from '../change-route.ts';
import { ACTIONS_ON_EXISTING } from '../metatrader/translate.ts';
import { json, markReplay, Refused, type Reply } from '../reply.ts';
import { callOf, checkedAccountId, maySee, openapi, route } from '../route.ts';
import { choice, key, object, optional, positiveDecimal, respelt, text, venueId } from '../schema.ts';

/** The two ways for a caller to end a doubt: about an operation's outcome, and about a call that went unanswered. */

const ACTIONS = ['cancel', 'amend', 'close', 'cancel_all', 'liquidate', ...ACTIONS_ON_EXISTING];

export const UNKNOWN_ROUTES = [
  changeRoute('POST /v1/operations/{id}/resolve', {
    access: 'manage',
    body: object({
      outcome: optional(choice(['applied', 'rejected'])),
      // It is often pasted from a message.
      evidence: respelt((raw) => raw.replace(/\s+/g, ' '), text(1_000)),
      venueOrderId: optional(respelt((raw) => raw.replace(/^\s*#/, ''), venueId)),
      status: optional(respelt((raw) => raw.replace(/cancelled/i, 'canceled'), choice(RESOLVED_STATUSES))),
      quantity: optional(positiveDecimal),
      price: optional(positiveDecimal),
    }),
    docs: openapi({
      operationId: 'resolveOperation',
      summary: 'Settle an unknown, or end a missing order, by hand',
      description:
        'It is audited, and sends nothing. The venue is asked first, and `rejected` is refused during the quiet period.',
      body: [
        'ResolveRequest',
        'Give `outcome`, `status` or both. `filled` needs the `quantity` and average `price` of the fills.',
      ],
      responses: { 200: ['Operation', 'As it now stands.'] },
    }),
    parse(request): ChangeRequest<Reply> {
      const { context } = request;
      const body = request.body();
      const outcome = body.outcome ?? (body.status && 'applied');
      if (!outcome) throw new Refused(refuseField('outcome', 'is required, unless status is given'));
      const asks = { ...body, outcome };
      const id = parsePublicId('op', request.param('id'));
      if (!id) throw new Refused(notFound('operation'));
      return {
        asks,
        async change() {
          const change = await resolve(context, callOf(request), id, asks);
          if (change.kind === 'refused') return change;
          const view = await operationView(context, change.value);
          return { ...change, value: { ...json(200, view), logged: loggedOf(change.value) } };
        },
        answer: (reply) => reply,
      };
    },
  }),

  route('POST /v1/idempotency-keys/void', {
    access: 'trade',
    body: object({
      key,
      accountId: optional(text(64)),
      action: optional(choice(ACTIONS)),
      target: optional(text(100)),
    }),
    docs: openapi({
      operationId: 'voidKey',
      summary: 'Make sure of a key whose call went unanswered',
      description:
        'If a request with this key was accepted, this returns its operation. Otherwise the key is blocked for ever.',
      body: ['VoidRequest', 'Without `accountId`, it covers every account that the API key reaches.'],
      responses: { 200: ['Voiding', 'What has become of the key.'] },
    }),
    async load(request) {
      const { context } = request;
      const name = request.body();
      if (name.accountId) checkedAccountId(name.accountId);
      // Half of a key's scope does not say which call the caller is asking about.
      const wholeAccount = name.action === 'cancel_all' || name.action === 'liquidate';
      const missing =
        (name.target && !name.action && 'action') ||
        (name.action && ((!name.accountId && 'accountId') || (!name.target && !wholeAccount && 'target')));
      if (missing)
        throw new Refused(refuseField(missing, 'is required to name the key of a cancel, amendment or close'));
      const call = callOf(request);
      const [key, account] = await Promise.all([
        loadKey(new KeyStore(context, credentialRequest(context, call, { ...name }))),
        name.accountId === undefined ? undefined : readAccountFor(context, call.caller, name.accountId),
      ]);
      return { name, call, key, account };
    },

    async handle(request, { name, call, key, account }) {
      const { context } = request;
      const mutation = voidKey(context, call, { name, request: key.store.request, account });
      const once = await runOnce(context, call, mutation, key);
      if (once.kind === 'refused') return once;
      const { voided, trade } = once.value;
      const view = trade && (await maySee(request, trade)) ? await submissionView(context, trade) : undefined;
      return markReplay(once.kind, json(200, { ...name, voided, ...(voided ? { expired: view } : view) }));
    },
  }),
];
