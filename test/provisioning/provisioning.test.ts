import { describe, expect, test } from 'vitest';
import { useWorld } from '../support/world.ts';
import { accounts } from './accounts.ts';
import { audit } from './audit.ts';
import { credentials } from './credentials.ts';
import { everyRoute } from './every-route.ts';
import { guards } from './guards.ts';

const world = useWorld({ functionTimeoutSeconds: '28' });
let secrets;

describe.concurrent('provisioning', () => {
  secrets = everyRoute(world);
  for (const part of [accounts, credentials, guards, audit]) part(world);
});

test('after every route has been used, no secret is in clear in the table, the logs or a workflow', async () => {
  const inputs = [...world.stack.stateMachines.executions.values()].map(({ input }) => input);
  const everything = JSON.stringify([await world.table.dump(), world.log(), inputs]);
  expect([secrets.size > 80, inputs.length > 0]).toEqual([true, true]);
  expect([...secrets, 'another-password'].filter((secret) => everything.includes(secret))).toEqual([]);
  expect(everything).not.toMatch(/ook_(live|sandbox)_|whsec_/);
});
