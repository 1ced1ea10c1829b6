import { unlessDeleted } from '../../accounts/account.ts';
import { controlToken } from '../../accounts/credentials/paper-token.ts';
import { notFound } from '../../platform/refusal.ts';
import { json } from '../reply.ts';
import { openapi, readNamedAccount, route } from '../route.ts';

/** The way in to the paper venue's controls. This token cannot trade. */
export const PAPER_ACCESS_ROUTE = route('GET /v1/accounts/{accountId}/paper', {
  access: 'trade',
  docs: openapi({
    operationId: 'getPaperAccess',
    summary: "Get the token for a paper account's controls",
    responses: {
      200: ['PaperAccess', 'It lasts until the API key that fetched it expires, or is revoked or rotated.'],
    },
  }),
  async handle(request) {
    const [account, { paper }] = [unlessDeleted(await readNamedAccount(request)), request.context];
    if (account?.venue.type !== 'paper' || !paper) return notFound('paper account');
    const { accountId } = account.venue;
    return json(200, {
      url: `${paper.url}/control/${accountId}`,
      token: controlToken(await paper.keyring(), accountId, request.credential),
    });
  },
});
