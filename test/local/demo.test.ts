import { expect, test } from 'vitest';
import { tellStory } from '../../demo/story.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld({ functionTimeoutSeconds: '28' });

test("the demo's story is true, and ends with the broker's own count", async () => {
  const lines = [];
  await tellStory(world.stack, (line) => lines.push(line));
  expect(lines.at(-1)).toContain('3 orders at the broker');
});
