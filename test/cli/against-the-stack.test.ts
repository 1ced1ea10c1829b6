import { describe } from 'vitest';
import { clientCalls } from '../client/calls.ts';
import { useWorld } from '../support/world.ts';
import { baskets } from './baskets.ts';
import { commands } from './commands.ts';
import { guarding } from './guarding.ts';
import { stayingCurrent } from './staying-current.ts';

const world = useWorld({}, { schedule: true });

describe.concurrent('the client', () => clientCalls(world));
describe.concurrent('the command line', () => commands(world));
describe.concurrent('guarding an agent', () => guarding(world));
describe.concurrent('baskets', () => baskets(world));
describe.concurrent('staying current', () => stayingCurrent(useWorld({}, { watcher: true, schedule: true })));
