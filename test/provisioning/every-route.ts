import { expect, test } from 'vitest';
import { client, newKey } from '../support/desk.ts';
import { serve } from '../support/helpers.ts';
import { HEADER_ROUTE_KEYS, requestFor, samples } from './samples.ts';

const SECRET_FIELDS = ['key', 'secret', 'token', 'apiKey'];

/** These walk the route table itself, so a new route is in them whether or not anyone remembers. */
export function everyRoute(world) {
  const secrets = new Set();

  test.for(HEADER_ROUTE_KEYS.filter((key) => !key.startsWith('GET')))(
    '%s stores nothing on a 4xx, replays, conflicts, and is recorded once',
    async (routeKey) => {
      const hook = await serve((_request, _body, response) => response.end('{"allow":true}'));
      const api = await world.newClient();
      secrets.add(api.apiKey);
      const sample = samples(world, api, { hookUrl: hook.url, secrets })[routeKey];
      expect(sample, 'a sample of this route').toBeDefined();
      const [parameters, body, otherBody] = await sample();
      const key = newKey();
      const send = (at, sent, route = routeKey) =>
        api.call(...requestFor(route, at), { body: sent, key, headers: { prefer: 'wait=15', 'x-reason': key } });

      const before = world.dynamo.calls.length;
      const refusals = [await send(parameters, { ...body, noSuchField: 1 })];
      const [method, path] = requestFor(routeKey, parameters);
      refusals.push(await api.call(method, `${path}?dryRun=true`, { body, key }));
      if (parameters.id || parameters.accountId)
        refusals.push(await send({ ...parameters, id: 'acc_000000000000', accountId: 'acc_000000000000' }, body));
      expect(refusals.map(({ status }) => status)).toEqual([400, 400, 404].slice(0, refusals.length));
      expect(world.dynamo.calls.slice(before).filter((call) => call.body.includes(key))).toEqual([]);

      const first = await send(parameters, body);
      expect([first.status, first.headers['idempotent-replayed']], first.text).toEqual([
        expect.toBeOneOf([200, 201, 204]),
        undefined,
      ]);
      const shown = routeKey.includes('void') ? undefined : SECRET_FIELDS.find((field) => first.body[field]);
      if (shown) secrets.add(first.body[shown]);
      const replay = await send(parameters, body);
      expect([replay.status, replay.headers['idempotent-replayed']]).toEqual([first.status, 'true']);
      if (shown) expect(replay.body).toEqual({ ...first.body, [shown]: null, notice: expect.any(String) });
      else expect(replay.body.operationId ?? replay.body).toEqual(first.body.operationId ?? first.body);

      const accounts = [
        ...new Set([
          parameters.id,
          parameters.accountId,
          ...(await api.get('/v1/accounts')).body.items.map(({ id }) => id),
        ]),
      ];
      const logs = await Promise.all(
        ['/v1/audit', ...accounts.map((id) => `/users/current/accounts/${id}/audit`)].map(api.get),
      );
      const counts = logs.map((log) => log.body.items?.filter(({ reason }) => reason === key).length ?? 0);
      expect(Math.max(...counts)).toBe(1);

      const hasTarget = Object.keys(parameters).length > 0;
      const conflict = await (otherBody
        ? send(parameters, otherBody)
        : hasTarget
          ? send((await sample())[0], body)
          : send({}, {}, 'POST /v1/agent-keys'));
      expect([conflict.status, conflict.body.code]).toEqual([409, 'idempotency_conflict']);
      await hook.close();
    },
  );

  const BEYOND_TRADING =
    /hooks|provisioning-profiles|-keys(?!\/void)|\/keys|\/tokens|\/v1\/audit|organisation\/|^POST \S+\/accounts$/;
  const MANAGING =
    /^(PUT|DELETE) \/users\/current\/accounts|^PATCH \/v1\/accounts|deploy$|reliability$|enable-|resolve$/;
  const needs = (key) =>
    BEYOND_TRADING.test(key) ? 3 : MANAGING.test(key) ? 2 : /^GET(?!.*paper$)|narrow-down/.test(key) ? 0 : 1;

  test.for([
    ['an admin key', '/dashboard/api-keys', {}, 3],
    ['an admin key for one account', '/dashboard/api-keys', { restricted: true }, 2],
    ['a trading token', '/users/current/tokens', {}, 1],
    ['a narrowed token', '/users/current/narrow-down-auth-token', {}, 1],
    ['a sandbox key', '/v1/sandbox/keys', {}, 1],
    ['an agent key', '/v1/agent-keys', {}, 1],
    ['an alert key', '/v1/alert-keys', { restricted: true }, -1],
    ['a read-only key', '/v1/readonly-keys', {}, 0],
    ['a token narrowed to reading', '/users/current/narrow-down-auth-token', { readOnly: true }, 0],
  ])('%s is let in to the routes of its level, and to no others', async ([, path, { restricted, ...asked }, level]) => {
    const admin = await world.newClient();
    const { id } = await admin.desk();
    const { body } = await admin.post(path, { ...asked, accountIds: restricted && [id] });
    const secret = body.apiKey ?? body.token ?? body.key;
    secrets.add(secret);
    const anything = new Proxy({}, { get: () => id });
    const forbidden = [];
    for (const key of HEADER_ROUTE_KEYS) {
      // The body is refused, but only after the key has been let in.
      const answer = await client(world.url, secret).call(...requestFor(key, anything), {
        body: key.startsWith('GET') ? undefined : { noSuchField: 1 },
      });
      expect(answer.status, key).toBeOneOf([200, 400, 403, 404]);
      if (answer.status === 403) forbidden.push(key);
    }
    expect(forbidden).toEqual(HEADER_ROUTE_KEYS.filter((key) => needs(key) > level));
  });

  return secrets;
}
