import { describe } from 'vitest';
import { useWorld } from '../support/world.ts';
import { accounts } from './accounts.ts';
import { audit } from './audit.ts';
import { useBrowser } from './browser.ts';
import { keys } from './keys.ts';
import { looks } from './looks.ts';
import { queue } from './queue.ts';
import { search } from './search.ts';
import { signIn } from './sign-in.ts';
import { tryIt } from './try-it.ts';

const world = useWorld({}, { schedule: true });
const browser = useBrowser(world);

describe('signing in', () => signIn(world, browser));
describe('search', () => search(world, browser));
describe('the queue', () => queue(world, browser));
describe('accounts', () => accounts(world, browser));
describe('audit', () => audit(world, browser));
describe('API keys', () => keys(world, browser));
describe('try it', () => tryIt(world, browser));
describe('looks', () => looks(world, browser));
