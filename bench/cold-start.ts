import assert from 'node:assert/strict';
import { startContender } from './contender.ts';
import { median, rounded } from './figures.ts';
import { recordedCalls } from './recorded-calls.ts';
import { built, functionOf, newAccount, orderEvent, type Rig } from './rig.ts';

const STARTS = 15;

export type ColdStart = Record<
  'orderonce' | 'stock' | 'sdkFloor' | 'bare',
  { importMs: number; firstAnswerMs: number; totalMs: number }
>;

/** From the start of the import to the first answer, in a new process each time. Node's own start is in none of them. */
export async function coldStart(rig: Rig): Promise<ColdStart> {
  const { stack, venue } = rig;
  const { bundleFolder, env } = functionOf(stack, 'Api');
  const accountId = await newAccount(stack, { baseUrl: venue.url });
  const folders = {
    orderonce: bundleFolder,
    stock: built(rig, 'stock-recipe'),
    sdkFloor: built(rig, 'sdk-floor'),
    bare: built(rig, 'bare-client'),
  };
  const calls = await recordedCalls(rig, accountId);
  const starts: { name: string; importMs: number; wallMs: number }[] = [];
  for (let round = 0; round < STARTS; round++) {
    for (const [name, folder] of Object.entries(folders)) {
      const contender = await startContender(folder, env);
      const event = name === 'sdkFloor' ? calls()[0] : orderEvent(stack, accountId, round);
      const { statuses, importMs, wallMs } = await contender.run([event]);
      contender.stop();
      assert.deepEqual(statuses, [201]);
      starts.push({ name, importMs, wallMs });
    }
  }
  const rows = Object.keys(folders).map((name) => {
    const of = (time: (start: (typeof starts)[number]) => number): number =>
      rounded(median(starts.filter((start) => start.name === name).map(time)));
    return [
      name,
      {
        importMs: of((one) => one.importMs),
        firstAnswerMs: of((one) => one.wallMs),
        totalMs: of((one) => one.importMs + one.wallMs),
      },
    ];
  });
  return Object.fromEntries(rows);
}
