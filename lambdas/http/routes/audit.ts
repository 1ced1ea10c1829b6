import { isoTime } from '../../core/clock.ts';
import { decodeTime } from '../../core/ids.ts';
import { notFound } from '../../core/refusal.ts';
import { readAccountFor } from '../../credentials/reach.ts';
import { type AuditEntry, accountLog, organisationLog } from '../../inquiry/audit-log.ts';
import type { AuditEntryView } from '../../openapi/schemas/audit.ts';
import type { Page } from '../../store/paging.ts';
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
