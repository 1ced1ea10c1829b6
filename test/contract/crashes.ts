import { expect, test } from 'vitest';
import { BUY, newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';

/** A function that can no longer reach DynamoDB has, for everyone else, died at that point. */
export function crashes(world) {
  const storedOrder = (desk) =>
    eventually(async () => (await world.table.partition(`A#${desk.id}`)).find(({ sk }) => sk.startsWith('O#')));
  const SDK_ATTEMPTS = 3;

  test('gets the same ids and one order when the worker died after the venue accepted', async () => {
    const desk = await world.desk();
    const death = world.dynamo.spoil({
      operation: 'PutItem',
      having: [`A#${desk.id}`, '"applied"'],
      fault: 'drop_request',
      times: SDK_ATTEMPTS,
    });
    const key = newKey();
    const first = desk.place(BUY, { key });
    await eventually(() => death.struck === SDK_ATTEMPTS);
    const { id, progress } = await storedOrder(desk);
    expect((await desk.place(BUY, { key })).body.code).toBe('idempotency_in_flight');
    expect((await first).body.outcome).toBe('unknown');

    await eventually(() => Date.now() > progress.attempt.deadlineMs);
    const retry = await desk.place(BUY, { key });
    expect([retry.status, retry.body.operationId, retry.headers['idempotent-replayed']]).toEqual([
      201,
      `op_${id}`,
      'true',
    ]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('need never return for an order to settle whose worker died after writing "sending"', async () => {
    const desk = await world.desk();
    const having = [`A#${desk.id}`, '"sending"'];
    for (const operation of ['TransactWriteItems', 'PutItem']) {
      world.dynamo.spoil({ operation, having, fault: 'drop_reply', times: SDK_ATTEMPTS });
    }
    const key = newKey();
    expect((await desk.place(BUY, { key })).body.outcome).toBe('unknown');

    const { id } = await storedOrder(desk);
    const settled = await world.settledUnaided(`op_${id}`, { sweeping: true });
    expect(settled.progress).toEqual({ state: 'rejected', reason: 'not_found_at_venue' });
    expect((await desk.place(BUY, { key })).status).toBe(424);
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test.for(['TransactWriteItems', 'PutItem'])(
    'is not taken for a duplicate of itself when a reply to %s is lost',
    async (operation) => {
      const desk = await world.desk();
      const loss = world.dynamo.spoil({ operation, having: [`A#${desk.id}`], fault: 'drop_reply' });
      const { status, headers } = await desk.place(BUY);
      expect([loss.struck, status, headers['idempotent-replayed']]).toEqual([1, 201, undefined]);
      expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
    },
  );

  test('recognises its own commit when the reply is lost and the next try meets a conflict', async () => {
    const desk = await world.desk();
    for (const fault of ['drop_reply', 'conflict'])
      world.dynamo.spoil({ operation: 'TransactWriteItems', having: [`A#${desk.id}`], fault });
    const { status, headers } = await desk.place(BUY);
    expect([status, headers['idempotent-replayed'], await desk.tally()]).toEqual([
      201,
      undefined,
      { sends: 1, orders: 1 },
    ]);
  });

  test('gets one send from a workflow triggered twice, and once more after it has finished', async () => {
    const desk = await world.desk();
    const { operationId } = (await desk.place(BUY, { headers: { prefer: 'respond-async' } })).body;
    const NewImage = { dispatch: { S: operationId } };
    const trigger = () => world.invoke('Dispatch', { Records: [{ dynamodb: { NewImage, SequenceNumber: '1' } }] });
    const task = () => world.invoke('Worker', { task: 'route', operationId, generation: 0 });
    await Promise.all([trigger(), trigger(), task(), task(), task()]);

    const settled = await world.settledUnaided(operationId);
    await eventually(() => world.executions(operationId)[0].status === 'SUCCEEDED');
    expect([await trigger(), await task()]).toMatchObject([{ batchItemFailures: [] }, { next: 'settled' }]);
    expect(await world.table.order(operationId)).toEqual(settled);
    expect(world.executions(operationId)).toHaveLength(1);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });
}
