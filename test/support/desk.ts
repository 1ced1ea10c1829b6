import { randomUUID } from 'node:crypto';
import { eventually, http } from './helpers.ts';
import { asDocumented } from './openapi.ts';

export const BUY = { symbol: 'EURUSD', side: 'buy', quantity: '0.5' };
export const RESTING_BUY = { ...BUY, type: 'limit', limitPrice: '1.05' };
export const newKey = () => randomUUID();

/** A caller of the API, with one API key. Every answer that it gets is held to the OpenAPI document. */
export function client(url, apiKey) {
  const call = (method, path, { key = undefined, headers = {}, ...rest } = {}) =>
    http(method, url + path, {
      ...rest,
      headers: {
        authorization: `Bearer ${apiKey}`,
        'content-type': 'application/json',
        'idempotency-key': key,
        ...headers,
      },
    }).then((answer) => asDocumented(method, path, answer));
  const api = {
    url,
    apiKey,
    call,
    get: (path) => call('GET', path),
    post: (path, body, options = {}) => call('POST', path, { body, ...options }),
    /** A new paper account, with its venue's controls. */
    async desk(venue = {}) {
      const made = await api.post('/v1/accounts', {
        name: 'desk',
        venue: { type: 'paper', settleAfterMs: 500, ...venue },
      });
      if (made.status !== 201) throw new Error(made.text);
      return deskOf(api, made.body.id);
    },
  };
  return api;
}

/** The calls that act on what is already there. Each takes a new key unless it is given one. */
export function lifecycle(api, id) {
  const keyed = (method, path, body, options) => api.call(method, path, { body, key: newKey(), ...options });
  return {
    cancel: (order, options) => keyed('POST', `/v1/orders/${order.id}/cancel`, undefined, options),
    amend: (order, body, options) => keyed('PATCH', `/v1/orders/${order.id}`, body, options),
    replace: (order, body, options) => keyed('POST', `/v1/orders/${order.id}/replace`, body, options),
    close: (positionId, body, options) =>
      keyed('POST', `/v1/accounts/${id}/positions/${positionId}/close`, body, options),
    cancelAll: (body, options) => keyed('POST', `/v1/accounts/${id}/cancel-all`, body, options),
    liquidate: (body, options) => keyed('POST', `/v1/accounts/${id}/liquidate`, body, options),
    read: async (order) => (await api.get(`/v1/orders/${order.id}`)).body,
    list: async (what) => (await api.get(`/v1/accounts/${id}/${what}`)).body,
  };
}

/** `controls` are those of the paper account that holds the ledger, where `id` reaches it by some other road. */
export async function deskOf(api, id, controls) {
  const { url, token } = controls ?? (await api.get(`/v1/accounts/${id}/paper`)).body;
  async function control(method, path, body) {
    const answer = await http(method, url + path, { body, headers: { 'auth-token': token } });
    if (answer.status >= 300) throw new Error(answer.text);
    return asDocumented(method, new URL(url + path).pathname, answer).body;
  }
  const desk = {
    id,
    access: { url, token },
    place: (body = BUY, options = {}) => api.post(`/v1/accounts/${id}/orders`, body, { key: newKey(), ...options }),
    ...lifecycle(api, id),
    async fault(...faults) {
      for (const fault of faults) await control('POST', '/faults', fault);
    },
    clearFaults: () => control('DELETE', '/faults'),
    movePrice: (price, symbol = 'EURUSD') => control('POST', '/prices', { symbol, price }),
    stopOut: (positionId) => control('POST', '/stop-out', { positionId }),
    ledger: () => control('GET', '/ledger'),
    /** What the venue itself has counted. */
    async tally() {
      const { requests, orders } = await desk.ledger();
      return { sends: requests.length, orders: orders.length };
    },
    arrived: (count = 1) => eventually(async () => (await desk.tally()).sends >= count),
  };
  return desk;
}
