import { test } from 'vitest';
import { codeBlocks } from '../package/workspace.ts';
import { newKey } from '../support/desk.ts';
import { envOf, run } from './run.ts';

export function guarding(world) {
  test("the manual's commands make a key that is kept to its limits and its own orders", async ({ expect }) => {
    const desk = await world.desk();
    const env = envOf(world, desk.id);
    const lines = codeBlocks('docs/agents.md')
      .flatMap((code) => code.replaceAll(/\s*\\\n\s*/g, ' ').split('\n'))
      .filter((line) => line.startsWith('npx orderonce '));
    const results = [];
    for (const line of lines)
      results.push(await run(line.replace('npx orderonce ', '').replaceAll('$ORDERONCE_ACCOUNT', desk.id), env));
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(results[2].stdout).toMatch(/maxPosition +account +EURUSD +2/);

    const agent = (line) => run(line, { ...env, ORDERONCE_API_KEY: results[0].stdout.trim().split('\n').at(-1) });
    const buy = (quantity) => agent(`order buy ${quantity} EURUSD --key ${newKey()}`);
    const { order } = (await desk.place({ symbol: 'EURUSD', side: 'buy', quantity: 0.1, type: 'limit', limitPrice: 1 }))
      .body;
    expect(await agent(`cancel ${order.id}`)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('ownOrdersOnly'),
    });
    expect([(await buy(2)).code, (await buy(0.5)).code]).toEqual([3, 0]);
    const dear = await agent(`order buy 0.4 EURUSD --limit 1.6 --key ${newKey()}`);
    expect(dear.stderr).toMatch(/value of 64000 is above the maxNotional of 60000/);
    expect(await desk.tally()).toEqual({ sends: 2, orders: 2 });
  });
}
