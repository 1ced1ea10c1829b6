import { metatrader } from '../../lambdas/venues/metatrader/metatrader.ts';

/** A venue that the project does not know: MetaTrader's protocol behind a secret of another name. */
export default {
  secrets: ['passphrase'],
  needsAccountId: true,
  requestsPerMinute: 120,
  connect: (connection, tools) =>
    metatrader.connect({ ...connection, secrets: { token: connection.secrets.passphrase } }, tools),
};
