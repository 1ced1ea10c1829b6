import { look, runOnce } from '../../idempotency/run-once.ts';
import { voidKey } from '../../orders/void-key.ts';
import { readBody } from '../body.ts';
import { json, markReplay } from '../reply.ts';
import { callOf, checkedAccountId, route } from '../route.ts';
import { key, object, optional, text, validate } from '../schema.ts';
import { operationView } from '../views.ts';

const VoidBody = object({ key, accountId: optional(text(64)) });

export const voidKeyRoute = route('POST /v1/idempotency-keys/void', {
  async read(request) {
    const { event, context } = request;
    const name = validate(VoidBody, readBody(event));
    if (name.accountId) checkedAccountId(name.accountId);
    return { name, first: await look(context, voidKey(context, callOf(request), name)) };
  },

  async act({ name, first }, { context }) {
    const once = await runOnce(context, first);
    if (once.kind === 'refused') return once;
    const order = once.value;
    return markReplay(once.kind, json(200, { key: name.key, voided: !order, ...(order && operationView(order)) }));
  },
});
