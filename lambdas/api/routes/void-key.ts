import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { KeyStore } from '../../idempotency/key-store.ts';
import { credentialRequest } from '../../idempotency/mutation.ts';
import { loadKey, runOnce } from '../../idempotency/run-once.ts';
import { voidKey } from '../../orders/accept/void-key.ts';
import { submissionView } from '../../orders/views/submission.ts';
import { refuseField } from '../../platform/refusal.ts';
import { readBody } from '../body.ts';
import { ACTIONS_ON_EXISTING } from '../metatrader/translate.ts';
import { Refused } from '../refused.ts';
import { json, markReplay } from '../reply.ts';
import { callOf, checkedAccountId, maySee, route } from '../route.ts';
import { choice, key, object, optional, text, validate } from '../schema.ts';

const ACTIONS = ['cancel', 'amend', 'close', 'cancel_all', 'liquidate', ...ACTIONS_ON_EXISTING];

export const VoidBody = object({
  key,
  accountId: optional(text(64)),
  action: optional(choice(ACTIONS)),
  target: optional(text(100)),
});

export const voidKeyRoute = route('POST /v1/idempotency-keys/void', {
  async read(request) {
    const { event, context } = request;
    const name = validate(VoidBody, readBody(event));
    if (name.accountId) checkedAccountId(name.accountId);
    // Half of a key's scope does not say which call the caller is asking about.
    const wholeAccount = name.action === 'cancel_all' || name.action === 'liquidate';
    const missing =
      (name.target && !name.action && 'action') ||
      (name.action && ((!name.accountId && 'accountId') || (!name.target && !wholeAccount && 'target')));
    if (missing) throw new Refused(refuseField(missing, 'is required to name the key of a cancel, amendment or close'));
    const call = callOf(request);
    const [key, account] = await Promise.all([
      loadKey(new KeyStore(context, credentialRequest(context, call, { ...name }))),
      name.accountId === undefined ? undefined : readAccountFor(context, call.caller, name.accountId),
    ]);
    return { name, call, key, account };
  },

  async act({ name, call, key, account }, request) {
    const { context } = request;
    const once = await runOnce(
      context,
      call,
      voidKey(context, call, { name, request: key.store.request, account }),
      key,
    );
    if (once.kind === 'refused') return once;
    const { voided, trade } = once.value;
    const view = trade && (await maySee(request, trade)) ? await submissionView(context, trade) : undefined;
    return markReplay(once.kind, json(200, { ...name, voided, ...(voided ? { expired: view } : view) }));
  },
});
