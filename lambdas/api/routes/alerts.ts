import { outcomeOfSubmission, pointerTo, type Submission } from '../../domain/batch.ts';
import type { Once } from '../../idempotency/run-once.ts';
import { acceptAlert } from '../../orders/alerts/accept-alert.ts';
import { recordRefusal } from '../../orders/alerts/refusals.ts';
import { concurrently } from '../../platform/concurrently.ts';
import type { Refusal } from '../../platform/refusal.ts';
import { ALERT_KEY, AlertBody, maskedBody, readAlert } from '../alert-body.ts';
import { json, markReplay, type Reply } from '../reply.ts';
import { actorOf, strayQuery } from '../request.ts';
import { openapi, route, type View } from '../route.ts';

interface AccountResult {
  accountId: string;
  result: Once<Submission>;
}

export const ALERT_ROUTE = route('POST /v1/alerts', {
  access: 'alert',
  keySource: ALERT_KEY,
  body: AlertBody,
  docs: openapi({
    operationId: 'sendAlert',
    summary: 'Trade on an alert, such as one from TradingView',
    description:
      'It goes to each account of its alert key, and trades once on each, however often it is delivered. A refusal is also in the feed and the audit log. If every account refuses, the answer is the first refusal.',
    body: [
      'AlertRequest',
      '`key` is the alert key, and `time` is when the alert fired. `close` and `cancel` take only `symbol`, `comment` and `sendBy`.',
    ],
    responses: { 202: ['AlertReceipt', 'Stored for at least one account. The venue has not been waited for.'] },
  }),
  async handle({ context, caller, credential: { grant }, event }) {
    const message = maskedBody(event);
    const parsed = strayQuery(event) ?? readAlert(event);
    const alertId = 'code' in parsed ? undefined : parsed.id;
    // No header is read, as the senders that this is for cannot set one.
    const { credentialId } = caller;
    const call = {
      caller,
      attribution: { actor: actorOf(caller), reason: alertId, route: event.routeKey, credentialId },
    };

    const results = await concurrently(grant.accountIds ?? [], Infinity, async (accountId) => {
      const result = 'code' in parsed ? parsed : await acceptAlert(context, call, grant, parsed, accountId);
      if (result.kind === 'refused')
        await recordRefusal(context, caller.orgId, call.attribution, { accountId, message, alertId, refusal: result });
      return { accountId, result };
    });
    return receipt(results);
  },
});

function receipt(results: AccountResult[]): Reply | Refusal {
  const kinds = new Set(results.map(({ result }) => result.kind));
  const first = results[0]?.result;
  if (first?.kind === 'refused' && kinds.size === 1) return first;

  const accounts = results.map(({ accountId, result }): View<'AlertReceipt'>['accounts'][number] =>
    result.kind === 'refused'
      ? { accountId, outcome: 'refused', code: result.code, detail: result.detail }
      : { accountId, outcome: outcomeOfSubmission(result.value), operationId: pointerTo(result.value) },
  );
  const logged = { accounts: accounts.map(({ detail: _detail, ...account }) => account) };
  return markReplay(kinds.has('committed') ? 'committed' : 'replayed', { ...json(202, { accounts }), logged });
}
