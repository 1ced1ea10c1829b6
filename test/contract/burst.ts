import { expect, test } from 'vitest';
import { BUY } from '../support/desk.ts';

/** It takes all of the CPU, so beside other tests it would make their requests miss their deadlines. */
export function burst(world) {
  test('has 50 different keys on one account accepted through conflicts and throttling', async () => {
    const desk = await world.desk();
    const having = [`A#${desk.id}`];
    const faults = [
      world.dynamo.spoil({ operation: 'TransactWriteItems', having, fault: 'conflict', times: 20 }),
      world.dynamo.spoil({ operation: 'TransactWriteItems', having, fault: 'throttle', times: 5 }),
      world.dynamo.spoil({ operation: 'PutItem', having, fault: 'conflict', times: 7 }),
    ];
    const answers = await Promise.all(Array.from({ length: 50 }, () => desk.place({ ...BUY, allowDuplicate: true })));
    const settled = await Promise.all(answers.map(({ body }) => world.settledUnaided(body.operationId)));
    expect(settled.map(({ progress }) => progress.state)).toEqual(Array(50).fill('applied'));
    expect(faults.map(({ struck }) => struck)).toEqual([20, 5, 7]);
    expect(await desk.tally()).toEqual({ sends: 50, orders: 50 });
  });
}
