import { describe } from 'vitest';
import { useWorld } from '../support/world.ts';
import { amendments } from './amendments.ts';
import { batches } from './batches.ts';
import { cancels } from './cancels.ts';
import { closes } from './closes.ts';
import { metaTraderRoutes } from './metatrader-routes.ts';
import { upkeep } from './upkeep.ts';

const world = useWorld({ functionTimeoutSeconds: '14', venues: 'example=test/support/example-adapter.ts' });

/** These tests count requests, so a busy machine must not make a cancel look lost. */
const PATIENT = { timeoutMs: 20_000 };

describe.concurrent('the lifecycle', () => {
  upkeep(world);
  describe.each(['wiredDesk', 'alpacaDesk'])('at %s', (venue) => {
    for (const part of [cancels, amendments, closes])
      part(world, (settings) => world[venue]({ ...PATIENT, ...settings }), venue);
  });
  batches(world);
  metaTraderRoutes(world);
});
