import { listAccountsFor } from '../../accounts/credentials/reach.ts';
import { accountIdsOf, isBatch, pointerTo, type Submission } from '../../domain/batch.ts';
import { findAtVenue, findOurs } from '../../orders/trace/find.ts';
import { storyOf, subjectOf } from '../../orders/trace/story.ts';
import type { TraceView } from '../../orders/views/schemas/trace.ts';
import { operationView, submissionView } from '../../orders/views/submission.ts';
import { timelineView } from '../../orders/views/timeline.ts';
import { concurrently } from '../../platform/concurrently.ts';
import { notFound } from '../../platform/refusal.ts';
import { readQuery } from '../body.ts';
import { json } from '../reply.ts';
import { plainRoute } from '../route.ts';
import { accountId, key, object, optional, validate } from '../schema.ts';

export const TraceQuery = object({ id: key, accountId: optional(accountId) });

/** One signal id may be on hundreds of accounts, and each story may ask its venue. */
const MAX_STORIES = 50;
const STORIES_AT_ONCE = 10;

export const traceRoute = plainRoute('GET /v1/trace', async ({ event, caller, context, credential }) => {
  const query = validate(TraceQuery, readQuery(event));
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

  const items = await concurrently(
    distinct.slice(0, MAX_STORIES),
    STORIES_AT_ONCE,
    async (subject): Promise<TraceView> => {
      const { trade, related } = await storyOf(context, subject);
      return {
        operation: await submissionView(context, trade),
        related: await Promise.all(related.map((operation) => operationView(context, operation))),
        timeline: timelineView([...(isBatch(trade) ? trade.legs : [trade]), ...related]),
      };
    },
  );
  return json(200, { items, truncated: distinct.length > MAX_STORIES });
});
