import { refuseField } from '../../core/refusal.ts';
import { look, runOnce } from '../../idempotency/run-once.ts';
import { voidKey } from '../../trading/void-key.ts';
import { tradeView } from '../../views/trade.ts';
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
    return { name, first: await look(context, voidKey(context, callOf(request), name)) };
  },

  async act({ name, first }, request) {
    const { context } = request;
    const once = await runOnce(context, first);
    if (once.kind === 'refused') return once;
    const { voided, trade } = once.value;
    const view = trade && (await maySee(request, trade)) ? await tradeView(context, trade) : undefined;
    return markReplay(once.kind, json(200, { ...name, voided, ...(voided ? { expired: view } : view) }));
  },
});
