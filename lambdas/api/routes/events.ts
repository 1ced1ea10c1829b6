import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { pollUntil } from '../../platform/clock.ts';
import { notFound } from '../../platform/refusal.ts';
import { FEED_RETENTION_MS } from '../../platform/timing.ts';
import { cursorOf, positionIn } from '../../workers/feed/cursor.ts';
import { eventsAfter, type Located, type Position, positionAt } from '../../workers/feed/feed.ts';
import { json } from '../reply.ts';
import { preferences } from '../request.ts';
import { type Authenticated, openapi, route } from '../route.ts';
import { accountId, object, optional, pageLimit, text } from '../schema.ts';

/** How many events one read looks through, which bounds the cost of a filter that finds little. */
const MAX_EXAMINED = 5_000;
/** Well below Lambda's 6 MB. An order with a thousand fills is 100 KB. */
const MAX_PAGE_BYTES = 2_000_000;

interface FeedPage {
  items: Located[];
  position: Position;
  hasMore: boolean;
}

export const EVENTS_ROUTE = route('GET /v1/events', {
  access: 'read',
  query: object({ accountId: optional(accountId), cursor: optional(text(200)), limit: pageLimit }),
  docs: openapi({
    operationId: 'listEvents',
    summary: 'Read the feed of events',
    description:
      'These are the events that webhooks are sent, with the same ids. Without a cursor it starts at the oldest that is kept, 30 days back. `Prefer: wait=N` holds an empty page for up to N seconds, and 20 at most.',
    responses: { 200: ['Events', 'Oldest first. A cursor never skips an event.'] },
  }),
  async handle(request) {
    const { context, caller, event } = request;
    const { orgId } = caller;
    const query = request.query();
    if (query.accountId && !(await readAccountFor(context, caller, query.accountId))) return notFound('account');
    const from = query.cursor
      ? await positionIn(context, orgId, query.cursor)
      : await positionAt(context, orgId, context.clock.nowMs() - FEED_RETENTION_MS);
    if ('code' in from) return from;

    const isShown = query.accountId ? async (id: string) => id === query.accountId : reachOf(request);
    const polls = pollUntil(context.clock, stopAtMs(context, preferences(event.headers).waitMs));
    let page = await readPage(context, orgId, from, query.limit, isShown);
    while (page.items.length === 0 && !(await polls.next()).done)
      page = await readPage(context, orgId, page.position, query.limit, isShown);
    return json(200, {
      items: page.items.map(({ event }) => event),
      cursors: page.items.map(({ position }) => cursorOf(context, orgId, position)),
      nextCursor: cursorOf(context, orgId, page.position, !page.hasMore),
      hasMore: page.hasMore,
    });
  },
});

/** Each account is asked about when its first event is met, as it may have been registered while the request waits. */
function reachOf({ context, caller, credential: { grant } }: Authenticated): (accountId: string) => Promise<boolean> {
  if (!grant.accountIds && grant.environment === 'live') return async () => true;
  const known = new Map<string, boolean>();
  return async (id) => {
    if (!known.has(id))
      known.set(id, (grant.accountIds?.includes(id) ?? true) && Boolean(await readAccountFor(context, caller, id)));
    return known.get(id) === true;
  };
}

async function readPage(
  context: Context,
  orgId: string,
  from: Position,
  limit: number,
  isShown: (accountId: string) => Promise<boolean>,
): Promise<FeedPage> {
  const page: FeedPage = { items: [], position: from, hasMore: false };
  let [examined, bytes] = [0, 0];
  for await (const located of eventsAfter(context, orgId, from)) {
    if (page.items.length >= limit || bytes >= MAX_PAGE_BYTES || examined++ >= MAX_EXAMINED)
      return { ...page, hasMore: true };
    page.position = located.position;
    if (!(await isShown(located.event.data.accountId))) continue;
    page.items.push(located);
    bytes += JSON.stringify(located.event).length;
  }
  return page;
}
