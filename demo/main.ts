import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocalStack } from '../lib/local/local-stack.ts';
import { SETTINGS, tellStory } from './story.ts';

const dataDirectory = mkdtempSync(join(tmpdir(), 'orderonce-demo-'));
console.log('Starting the stack and a paper broker on this machine...');
const stack = await startLocalStack({ port: 0, dataDirectory, settings: SETTINGS });
try {
  await tellStory(stack, console.log);
} finally {
  await stack.stop();
  rmSync(dataDirectory, { recursive: true, force: true });
}
