import type * as z from 'zod/mini';
import { SERIAL } from '../domain/id.ts';
import type { Page, Paging } from '../platform/paging.ts';
import { json, type Reply } from './reply.ts';
import { cursor, instant, object, optional, pageLimit } from './schema.ts';

/** For a list that is read a page at a time, newest first. */
export const PAGE = { from: optional(instant), to: optional(instant), limit: pageLimit, cursor: cursor(SERIAL) };
export const PageQuery = object(PAGE);

export const pagingIn = ({ from, to, limit, cursor }: z.infer<typeof PageQuery>): Paging => ({
  fromMs: from,
  toMs: to,
  limit,
  cursor,
});

export const pageReply = <T>({ items, nextCursor }: Page<T>, view: (item: T) => object): Reply =>
  json(200, { items: items.map(view), nextCursor });

/** For a list that is read whole anyway. It is in the order of the ids. */
export const SHORT_PAGE = { limit: pageLimit, cursor: cursor(/^after\..{1,200}$/) };
export const ShortListQuery = object(SHORT_PAGE);

const AFTER = 'after.';

export function pageById<T extends { id: string }>(all: T[], paging: z.infer<typeof ShortListQuery>): Page<T> {
  const left = all
    .filter(({ id }) => AFTER + id > (paging.cursor ?? ''))
    .sort((one, other) => (one.id < other.id ? -1 : 1));
  const items = left.slice(0, paging.limit);
  return { items, nextCursor: left.length > items.length ? AFTER + items.at(-1)?.id : null };
}
