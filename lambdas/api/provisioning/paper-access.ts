import { unlessDeleted } from '../../accounts/account.ts';
import { controlToken, lineageOf } from '../../accounts/credentials/paper-token.ts';
import { notFound } from '../../platform/refusal.ts';
import { json } from '../reply.ts';
import { plainRoute, readNamedAccount } from '../route.ts';

/** The way in to the paper venue's controls. This token cannot trade. */
export const paperAccessRoute = plainRoute('GET /v1/accounts/{accountId}/paper', async (request) => {
  const [account, { paper }] = [unlessDeleted(await readNamedAccount(request)), request.context];
  if (account?.venue.type !== 'paper' || !paper) return notFound('paper account');
  const { accountId } = account.venue;
  return json(200, {
    url: `${paper.url}/control/${accountId}`,
    token: controlToken(await paper.keyring(), accountId, lineageOf(request.credential)),
  });
});
