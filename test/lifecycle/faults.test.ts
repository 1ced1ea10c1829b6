import { describe, expect, test } from 'vitest';
import { newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';
import { useWorld } from '../support/world.ts';
import { MARKET, RESTING } from './orders.ts';

const world = useWorld({ functionTimeoutSeconds: '14' }, { schedule: true });

const WORKING = [{ price: 1.05, left: 10 }];
const SDK_ATTEMPTS = 3;
const later = () => new Date(Date.now() + 300_000).toISOString();

/**
 * `kind` is the operation that meets the fault, and `skip` how many writes go before its own. `done` and `undone` are
 * what the broker must hold if that operation is applied, and if it is rejected. An exit has no `undone`: it is sent again.
 */
const MUTATIONS = {
  cancel: {
    from: RESTING,
    kind: 'cancel',
    act: (desk, order, key) => desk.cancel(order, { key }),
    done: { working: [] },
  },
  amend: {
    from: RESTING,
    kind: 'amend',
    done: { working: [{ price: 1.04 }] },
    undone: { working: WORKING },
    act: (desk, order, key) => desk.amend(order, { limitPrice: '1.04' }, { key }),
  },
  "a replace's cancel": {
    ...{
      from: RESTING,
      kind: 'cancel',
      followers: 1,
      done: { working: [{ price: 1.04 }] },
    },
    act: (desk, order, key) => desk.replace(order, { limitPrice: '1.04', sendBy: later() }, { key }),
  },
  "a replace's order": {
    from: RESTING,
    kind: 'place',
    skip: 1,
    done: { working: [{ price: 1.04 }] },
    undone: { working: [] },
    act: (desk, order, key) => desk.replace(order, { limitPrice: '1.04' }, { key }),
  },
  close: {
    from: MARKET,
    kind: 'close',
    act: (desk, order, key) => desk.close(order.positionId, {}, { key }),
    done: { held: 0 },
  },
  'partial close': {
    from: MARKET,
    kind: 'close',
    done: { held: 6 },
    act: (desk, order, key) => desk.close(order.positionId, { quantity: '4' }, { key }),
  },
  'cancel-all': {
    from: RESTING,
    kind: 'cancel',
    act: (desk, _, key) => desk.cancelAll({}, { key }),
    done: { working: [] },
  },
  liquidate: {
    from: MARKET,
    kind: 'close',
    act: (desk, _, key) => desk.liquidate({}, { key }),
    done: { held: 0 },
  },
  batch: {
    from: MARKET,
    kind: 'place',
    done: { held: 20 },
    undone: { held: 10 },
    act: (desk, _, key) => world.post('/v1/batches', { orders: [{ accountId: desk.id, ...MARKET }] }, { key }),
  },
};

function onWire(desk, { skip = 0 }, spoil) {
  let seen = 0;
  desk.link.intercept = async (request) => request.write && seen++ === skip && spoil(request);
  return () => seen > skip;
}

/** A function that can no longer reach DynamoDB has, for everyone else, died at that point. */
function inStore(desk, { kind }, fault, isVictim, times) {
  const having = [`A#${desk.id}`, `"kind":{"S":"${kind}"}`, 'attemptedAtMs'];
  const rules = ['PutItem', 'TransactWriteItems'].map((operation) =>
    world.dynamo.spoil({ operation, having, where: isVictim, fault, times }),
  );
  return () => rules.some(({ struck }) => struck >= SDK_ATTEMPTS);
}

const FAULTS = {
  'its request is lost': {
    arrived: false,
    arm: (desk, mutation) => onWire(desk, mutation, ({ response }) => response.destroy()),
  },
  'its reply is lost': {
    arrived: true,
    arm: (desk, mutation) =>
      onWire(desk, mutation, async ({ response, forward }) => (await forward()) && response.destroy()),
  },
  'its sender dies before the send': {
    arrived: false,
    arm: (desk, mutation) => inStore(desk, mutation, 'drop_reply', (body) => body.includes('"sending"'), SDK_ATTEMPTS),
  },
  'its sender dies after the send': {
    arrived: true,
    arm: (desk, mutation, order) =>
      inStore(
        desk,
        mutation,
        'drop_request',
        (body) => !body.includes('"sending"') && !body.includes(`O#${order.id.slice(16)}`),
        SDK_ATTEMPTS,
      ),
  },
};

const cases = ['wiredDesk', 'alpacaDesk'].flatMap((venue) =>
  Object.keys(MUTATIONS).flatMap((mutation) => Object.keys(FAULTS).map((fault) => [venue, mutation, fault])),
);

describe.concurrent('one arrival at most, and a true outcome, with no help from the client', () => {
  test.for(cases)('%s: %s, when %s', async ([venue, name, faultName]) => {
    const [mutation, { arrived, arm }] = [MUTATIONS[name], FAULTS[faultName]];
    const happened = arrived || !mutation.undone;
    const desk = await world[venue]({ requestsPerMinute: 10_000, timeoutMs: 20_000 });
    const order = await desk.read((await desk.place(mutation.from)).body.order);
    const key = newKey();

    const hasStruck = arm(desk, mutation, order);
    await mutation.act(desk, order, key);
    await eventually(hasStruck);
    const [{ operationId, legs }] = (await world.get(`/v1/operations?idempotencyKey=${key}`)).body.items;
    const operations = (await world.table.partition(`A#${desk.id}`)).filter(({ by }) => by?.idempotencyKey === key);
    await Promise.all(operations.map(({ id }) => world.settledUnaided(`op_${id}`, { sweeping: true })));
    await world.settledUnaided(legs?.[0].operationId ?? operationId, { sweeping: true });

    // A liquidation is settled only once it has looked at what remains.
    await eventually(
      async () => (await world.get(`/v1/operations?idempotencyKey=${key}`)).body.items[0].is_effective !== null,
    );

    const retry = await mutation.act(desk, order, key);
    expect([retry.headers['idempotent-replayed'], retry.body.operationId]).toEqual(['true', operationId]);
    expect(retry.body.outcome).toBe(happened ? 'applied' : 'rejected');
    expect(await desk.book()).toMatchObject(happened ? mutation.done : mutation.undone);
    const { skip = 0, followers = 0 } = mutation;
    // A cancel is repeated if the look before it is slow. That can do no harm, and the book above would show it if it did.
    const writes =
      mutation.kind === 'cancel' ? new Set(desk.link.writes.map((one) => JSON.stringify(one))) : desk.link.writes;
    expect([...writes]).toHaveLength(1 + skip + (happened ? 1 + followers : 0));
  });
});
