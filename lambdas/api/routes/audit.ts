import { readAccountFor } from '../../accounts/credentials/reach.ts';
import { type AuditEntry, accountLog, organisationLog } from '../../orders/trace/audit-log.ts';
import type { AuditEntryView } from '../../orders/views/schemas/audit.ts';
import { isoTime } from '../../platform/clock.ts';
import { decodeTime } from '../../platform/ids.ts';
import type { Page } from '../../platform/paging.ts';
import { notFound } from '../../platform/refusal.ts';
import { readQuery } from '../body.ts';
import { ACCOUNT_PATH, accountIdIn } from '../metatrader/dialect.ts';
import { json, type Reply } from '../reply.ts';
import { plainRoute } from '../route.ts';
import { validate } from '../schema.ts';
import { PageQuery, pagingIn } from './lists.ts';

const entryView = ({ serial, type, by, outcome, details }: AuditEntry): AuditEntryView => ({
  ...details,
  time: isoTime(decodeTime(serial)),
  type,
  actor: by.actor,
  reason: by.reason ?? null,
  route: by.route,
  idempotencyKey: by.idempotencyKey ?? null,
  key_id: by.credentialId ?? null,
  outcome,
});

const pageReply = ({ items, nextCursor }: Page<AuditEntry>): Reply =>
  json(200, { items: items.map(entryView), nextCursor });

export const organisationAuditRoute = plainRoute('GET /v1/audit', async ({ event, caller, context }) =>
  pageReply(await organisationLog(context, caller.orgId, pagingIn(validate(PageQuery, readQuery(event))))),
);

export const accountAuditRoute = plainRoute(`GET ${ACCOUNT_PATH}/audit`, async (request) => {
  const { event, caller, context } = request;
  const paging = pagingIn(validate(PageQuery, readQuery(event)));
  const account = await readAccountFor(context, caller, await accountIdIn(request));
  return account ? pageReply(await accountLog(context, account.id, paging)) : notFound('account');
});
