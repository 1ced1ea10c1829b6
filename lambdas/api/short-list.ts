import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { readQuery } from './body.ts';
import { json, type Reply } from './reply.ts';
import { cursor, object, pageLimit, validate } from './schema.ts';

/** Paging for a list that is read whole anyway. It is in the order of the ids. */

const AFTER = 'after.';

export const SHORT_PAGE = { limit: pageLimit, cursor: cursor(/^after\..{1,200}$/) };

export function pageById<T extends { id: string }>(
  all: T[],
  paging: { limit: number; cursor?: string },
): { items: T[]; nextCursor: string | null } {
  const left = all
    .filter(({ id }) => AFTER + id > (paging.cursor ?? ''))
    .sort((one, other) => (one.id < other.id ? -1 : 1));
  const items = left.slice(0, paging.limit);
  return { items, nextCursor: left.length > items.length ? AFTER + items.at(-1)?.id : null };
}

export const ShortListQuery = object(SHORT_PAGE);

export function listReply<T extends { id: string }>(
  event: APIGatewayProxyEventV2,
  all: T[],
  view: (item: T) => object,
): Reply {
  const { items, nextCursor } = pageById(all, validate(ShortListQuery, readQuery(event)));
  return json(200, { items: items.map(view), nextCursor });
}
