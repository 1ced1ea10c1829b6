import { expect, test } from 'vitest';
import { SETTINGS, tellStory } from '../../demo/story.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld(SETTINGS, { schedule: true });

test("the demo's story is true, by the broker's own count", async () => {
  const lines = [];
  await tellStory(world.stack, (line) => lines.push(line));
  expect(lines.join('\n')).toContain('3 orders at the broker');
  expect(lines.at(-1)).toContain('0 positions and 0 working orders');
});
