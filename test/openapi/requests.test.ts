import { describe, expect, test } from 'vitest';
import { openApiDocument } from '../../build/openapi/document.ts';
import { HEADER_ROUTE_KEYS, requestFor, samples } from '../provisioning/samples.ts';
import { BUY, newKey } from '../support/desk.ts';
import { judgeBy } from '../support/openapi.ts';
import { useWorld } from '../support/world.ts';

/** These ask the running API whether each route reads what its definition declares. */

const world = useWorld({ functionTimeoutSeconds: '28' });
const document = openApiDocument();
const judge = judgeBy(document);

const resolved = (node) =>
  node?.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((at, name) => at[name], document)
    : node;

function describedFor(routeKey) {
  const [method, path] = routeKey.split(' ');
  const { parameters, requestBody } = document.paths[path][method.toLowerCase()];
  return { parameters: parameters.map(resolved), body: resolved(requestBody?.content['application/json'].schema) };
}

/** The API lists its fields when it refuses one that it does not know. */
const fieldsListedIn = ({ body }) =>
  /the fields are ([\w, ]+)|(no fields)/.exec(body.detail ?? body.message)?.findLast(Boolean);

describe.concurrent('requests', () => {
  test.for(HEADER_ROUTE_KEYS.filter((key) => !key.startsWith('GET')))(
    '%s takes the body that is described, and needs a key only if that is said',
    async (routeKey) => {
      const api = await world.newClient();
      const sample = samples(world, api, { hookUrl: world.url, secrets: new Set() })[routeKey];
      const [pathParameters, ...bodies] = await sample();
      const [method, path] = requestFor(routeKey, pathParameters);
      const { parameters, body = { properties: {} } } = describedFor(routeKey);
      expect(bodies.flatMap((one) => judge.requestFaults(method, path, one))).toEqual([]);

      // A file of symbols has no fixed fields.
      if (body.properties) {
        const refusal = await api.call(method, path, { body: { noSuchField: 1, ...bodies[0] }, key: newKey() });
        expect(fieldsListedIn(refusal)).toBe(Object.keys(body.properties).join(', ') || 'no fields');
      }

      const { required, description } = parameters.find(({ name }) => name === 'Idempotency-Key');
      const keyless = await api.call(method, path, { body: bodies[0] });
      expect(keyless.body.code === 'idempotency_key_required').toBe(required || description.includes('Required'));
    },
  );

  test('each read takes the query that is described', async () => {
    const desk = await world.desk();
    const { order } = (await desk.place(BUY)).body;
    const [startTime, endTime] = [order.createdAt, new Date(Date.now() + 60_000).toISOString()];
    const known = {
      id: desk.id,
      accountId: desk.id,
      fileName: 'a',
      positionId: order.positionId,
      ticket: order.venueOrderId,
      startTime,
      endTime,
    };
    for (const routeKey of HEADER_ROUTE_KEYS.filter((key) => key.startsWith('GET'))) {
      const [, path] = requestFor(routeKey, known);
      const names = describedFor(routeKey).parameters.flatMap((one) => (one.in === 'query' ? [one.name] : []));
      const listed = fieldsListedIn(await world.get(`${path}?noSuchField=1`)) ?? 'no fields';
      expect(listed, routeKey).toBe(names.join(', ') || 'no fields');
      // The client holds the answer to the document.
      await world.get(path);
    }
  });
});
