import { onTestFinished } from 'vitest';
import { alpacaBroker } from '../../verify/brokers/alpaca.ts';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { newKey } from './desk.ts';
import { serve } from './helpers.ts';
import { inProcessStack } from './in-process-stack.ts';

export const BROKERS = { metatrader: metaTraderBroker, alpaca: alpacaBroker };
export const BUY = { symbol: 'EURUSD', side: 'buy', quantity: 10 };
export const RESTING = { ...BUY, type: 'limit', limitPrice: 1.05 };
export const LATER = { headers: { prefer: 'respond-async' } };
export const MINUTE = 60_000;

/** A refusal's code, a rejection's reason, or else the outcome. */
export const verdictOf = ({ body }) => body.code ?? body.reason ?? body.outcome;

/** One account on a stack of its own, with the means to put each guard on it. */
export async function guardedDesk(
  venue = 'metatrader',
  { account = {}, symbolsFile = undefined, brokerOptions = {} } = {},
) {
  const stack = await inProcessStack();
  const broker = BROKERS[venue]({ nowMs: stack.clock.nowMs, ...brokerOptions });
  const profiles = '/users/current/provisioning-profiles';
  const provisioningProfileId = symbolsFile && (await stack.post(profiles, { name: 'broker' })).body.id;
  const upload = (body) => stack.call('PUT', `${profiles}/${provisioningProfileId}/symbols.json`, { body });
  if (symbolsFile) await upload(symbolsFile);
  const desk = await stack.open(broker, {}, { provisioningProfileId, ...account });
  const path = `/users/current/accounts/${desk.id}`;

  return {
    stack,
    desk,
    broker,
    path,
    upload,
    profileId: provisioningProfileId,
    setLimits: (limits, key = undefined) => stack.call('PATCH', `/v1/accounts/${desk.id}`, { body: { limits }, key }),
    undeploy: () => stack.post(`${path}/undeploy`),
    /** Places an order with the owner's key, and gives it as the venue then shows it. */
    placed: async (body) => desk.read((await desk.place(body)).body.order),
    /** A key that may trade and no more. */
    async bot(limits = undefined) {
      const { id, key } = (await stack.post('/v1/agent-keys', { limits })).body;
      const api = stack.client(key);
      const batch = (orders, options = {}) =>
        api.post(
          '/v1/batches',
          { orders: orders.map((order) => ({ accountId: desk.id, ...order })) },
          { key: newKey(), ...options },
        );
      return { ...api.on(desk.id), api, batch, keyId: id, revoke: () => stack.call('DELETE', `/v1/agent-keys/${id}`) };
    },
    /** It is down until a test gives it a `verdict`. */
    async hook() {
      const hook = { heard: [], verdict: undefined };
      const server = await serve((_request, body, response) => {
        hook.heard.push(JSON.parse(body).data);
        response.writeHead(hook.verdict ? 200 : 503).end(JSON.stringify(hook.verdict));
      });
      onTestFinished(server.close);
      await stack.post('/v1/pretrade-hooks', { url: server.url });
      return hook;
    },
    /** The venue fails every read that `matches`, until the returned function is called. */
    failReads(matches = (_path) => true) {
      desk.link.intercept = async ({ write, path, response }) =>
        !write && matches(path) && response.writeHead(503).end();
      return () => {
        desk.link.intercept = async () => false;
      };
    },
    /** Lets the workflows run, and gives the verdict on each of these accepted requests. */
    async settled(...answers) {
      await stack.run(MINUTE);
      return Promise.all(
        answers.map(async ({ body }) => verdictOf(await stack.get(`/v1/operations/${body.operationId}`))),
      );
    },
    /** The stop-loss that the broker holds for the first order. */
    stopLoss() {
      const { orders, positions } = broker.ledger();
      return positions[0]?.stopLoss ?? (venue === 'alpaca' || !positions[0] ? orders[0].stopLoss : undefined);
    },
  };
}
