import { describe } from 'vitest';
import { useWorld } from '../support/world.ts';
import { burst } from './burst.ts';
import { conflicts } from './conflicts.ts';
import { crashes } from './crashes.ts';
import { firstRequests } from './first-requests.ts';
import { lookupAndVoid } from './lookup-and-void.ts';
import { replays } from './replays.ts';
import { retention } from './retention.ts';
import { venueFaults } from './venue-faults.ts';

/** The HTTP contract, which is the same under both kinds of routing. */
export function contract(routing) {
  describe('with the default retention', () => {
    const world = useWorld({ routing });
    describe.concurrent('a caller', () => {
      // The slow ones first, so that the rest run while they wait.
      for (const part of [crashes, venueFaults, firstRequests, replays, conflicts, lookupAndVoid]) part(world);
    });
    describe('a busy caller', () => burst(world));
  });

  describe('with a retention of seconds', () => {
    const world = useWorld({ routing, keyRetentionSeconds: '3', expiredKeyGuardSeconds: '8' });
    describe.concurrent('a caller', () => retention(world));
  });
}
