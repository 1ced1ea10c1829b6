import { listAccountsFor } from '../../accounts/credentials/reach.ts';
import { accountIdsOf, isBatch, pointerTo, type Submission } from '../../domain/batch.ts';
import type { Context } from '../../domain/context.ts';
import { findAtVenue, findOurs } from '../../orders/trace/find.ts';
import { storyOf, subjectOf } from '../../orders/trace/story.ts';
import { fillView } from '../../orders/views/fill.ts';
import type { TraceView } from '../../orders/views/schemas.ts';
import { operationView, submissionView } from '../../orders/views/submission.ts';
import { timelineView } from '../../orders/views/timeline.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { notFound } from '../../platform/refusal.ts';
import { json } from '../reply.ts';
import { openapi, route } from '../route.ts';
import { accountId, key, object, optional } from '../schema.ts';

/** One signal id may be on hundreds of accounts, and each story may ask its venue. */
const MAX_STORIES = 50;
const STORIES_AT_ONCE = 10;

async function traceView(context: Context, subject: Submission): Promise<TraceView> {
  const { trade, related, exits } = await storyOf(context, subject);
  return {
    operation: await submissionView(context, trade),
    related: await Promise.all(related.map((operation) => operationView(context, operation))),
    exits: exits.map(fillView),
    timeline: timelineView([...(isBatch(trade) ? trade.legs : [trade]), ...related], exits),
  };
}

export const TRACE_ROUTE = route('GET /v1/trace', {
  access: 'read',
  query: object({ id: key, accountId: optional(accountId) }),
  docs: openapi({
    operationId: 'trace',
    summary: 'Tell the whole story of an order, from any of its ids',
    description:
      "`id` is a key, a `clientOrderId`, a ref, or the id of an order, operation, batch, workflow execution or correction. With `accountId`, it may be the venue's id for an order, an execution or a position.",
    responses: { 200: ['Traces', 'One for each thing that goes by this id.'] },
  }),
  async handle(request) {
    const { caller, context, credential } = request;
    const query = request.query();
    const reachable = await listAccountsFor(context, caller, credential.grant);
    const named = reachable.find(({ id }) => id === query.accountId);
    if (query.accountId && !named) return notFound('account');

    const ours = await findOurs(context, caller, named ? [named] : reachable, query.id);
    const found = ours.length === 0 && named ? await findAtVenue(context, named, query.id) : ours;
    if (!Array.isArray(found)) return found;

    const isShown = (trade: Submission): boolean =>
      accountIdsOf(trade).every((id) => reachable.some((account) => account.id === id)) &&
      (!named || accountIdsOf(trade).includes(named.id));
    const subjects = await Promise.all(found.filter(isShown).map((trade) => subjectOf(context, trade)));
    const distinct = [...new Map(subjects.map((subject) => [pointerTo(subject), subject])).values()];

    const items = await concurrently(distinct.slice(0, MAX_STORIES), STORIES_AT_ONCE, (one) => traceView(context, one));
    return json(200, { items, truncated: distinct.length > MAX_STORIES });
  },
});
