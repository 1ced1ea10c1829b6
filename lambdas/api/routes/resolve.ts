import { parsePublicId } from '../../domain/id.ts';
import { RESOLVED_STATUSES } from '../../domain/resolution.ts';
import { resolve } from '../../orders/accept/resolve.ts';
import { loggedOf, operationView } from '../../orders/views/submission.ts';
import { notFound, refuseField } from '../../platform/refusal.ts';
import { readBody } from '../body.ts';
import { type ChangeRequest, changeRoute } from '../change-route.ts';
import { Refused } from '../refused.ts';
import { json, type Reply } from '../reply.ts';
import { callOf } from '../route.ts';
import { choice, object, optional, positiveDecimal, respelt, text, validate, venueId } from '../schema.ts';

export const ResolveBody = object({
  outcome: optional(choice(['applied', 'rejected'])),
  // It is often pasted from a message.
  evidence: respelt((raw) => raw.replace(/\s+/g, ' '), text(1_000)),
  venueOrderId: optional(respelt((raw) => raw.replace(/^\s*#/, ''), venueId)),
  status: optional(respelt((raw) => raw.replace(/cancelled/i, 'canceled'), choice(RESOLVED_STATUSES))),
  quantity: optional(positiveDecimal),
  price: optional(positiveDecimal),
});

export const resolveRoute = changeRoute('POST /v1/operations/{id}/resolve', (request): ChangeRequest<Reply> => {
  const { event, context } = request;
  const body = validate(ResolveBody, readBody(event));
  const outcome = body.outcome ?? (body.status && 'applied');
  if (!outcome) throw new Refused(refuseField('outcome', 'is required, unless status is given'));
  const asks = { ...body, outcome };
  const id = parsePublicId('op', event.pathParameters?.id ?? '');
  if (!id) throw new Refused(notFound('operation'));
  return {
    asks,
    async change() {
      const change = await resolve(context, callOf(request), id, asks);
      if (change.kind === 'refused') return change;
      return {
        ...change,
        value: { ...json(200, await operationView(context, change.value)), logged: loggedOf(change.value) },
      };
    },
    answer: (reply) => reply,
  };
});
