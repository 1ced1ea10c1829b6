import type { Log } from '../../lambdas/core/context.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../lambdas/core/timing.ts';
import { initOrganisation } from '../../lambdas/credentials/init-organisation.ts';
import type { Violation } from '../audit/evidence.ts';
import { Broker, MAX_TRANSIT_MS } from '../broker.ts';
import { Chance, Faults } from '../chance.ts';
import type { Ask } from '../exchange.ts';
import { Floor, type Verdict } from '../load/floor.ts';
import { type Tally, tallyOf } from '../tally.ts';
import { Cloud } from './cloud.ts';
import { MAX_SKEW_MS, type Nature } from './invocation.ts';
import { clientLink } from './links.ts';
import { Scheduler } from './scheduler.ts';

/** Short, so that an outage outlasts it. */
const KEY_RETENTION_MS = 4 * MINUTE_MS;
const HOST = 'outside.invalid';
const ALLOWED = { status: 200, body: '{"allow":true}' };
const PLACES = ['function', 'dynamodb', 'venue', 'client', 'stream', 'workflow'];

/** One small world, from its first order to its audit. The seed decides its settings, its faults and their order. */
export async function runWorld(seed: number, trace?: (line: string) => void): Promise<Tally> {
  const [clock, chance] = [new Scheduler(), new Chance(seed)];
  // The product's backoff draws its jitter from this.
  Math.random = chance.fraction;
  const intensities = new Map<string, number>();
  const faults = new Faults(chance, (place) => intensities.get(place) ?? 0);
  const nature = { clock, chance, faults };
  const bugs: Violation[] = [];
  function note(message: string, fields: Record<string, unknown>): void {
    // No fault explains these, and a retry would hide them.
    if (fields.error instanceof TypeError || fields.error instanceof RangeError)
      bugs.push({ kind: 'bug', detail: String(fields.error.stack) });
    trace?.(`${new Date(clock.nowMs()).toISOString().slice(11, -1)} ${message} ${JSON.stringify(fields, asText)}`);
  }

  async function story(): Promise<Verdict> {
    const functionTimeoutMs = chance.pick([6, 12, 28]) * SECOND_MS;
    const broker = new Broker(clock, chance, faults);
    const floor = await openFloor(nature, broker, functionTimeoutMs, { info: note, warn: note, error: note });
    // Some kinds of fault are left out of each world, as one kind often hides what another would show.
    for (const place of PLACES) intensities.set(place, chance.pick([0, 0.3, 1, 3]));
    await trade(nature, floor, broker);
    faults.stop();
    broker.blindUntilMs = 0;
    const slack = { sendByGraceMs: functionTimeoutMs + MAX_TRANSIT_MS + MAX_SKEW_MS, skewMs: MAX_SKEW_MS };
    return floor.verdict({ everyMs: 2 * MINUTE_MS, times: 15 }, slack);
  }
  const verdict = await clock.run(story());
  return tallyOf({ ...verdict, violations: [...verdict.violations, ...bugs] }, faults, `seed ${seed}, `);
}

const asText = (_name: string, value: unknown): unknown => (value instanceof Error ? value.message : value);

async function openFloor(nature: Nature, broker: Broker, functionTimeoutMs: number, log: Log): Promise<Floor> {
  const { clock, chance } = nature;
  const cloud = new Cloud(nature, {
    settings: {
      routing: chance.pick(['inline', 'inline', 'inline', 'workflow']),
      keyRetentionMs: KEY_RETENTION_MS,
      expiredKeyGuardMs: chance.pick([0, DAY_MS]),
      allowedHosts: [HOST],
    },
    functionTimeoutMs,
    log,
    async outside(question) {
      const answer = question.path === '/hook' ? ALLOWED : await broker.answer(question);
      log.info('venue', { request: question.body ?? question.path, answer: answer.body });
      return answer;
    },
  });
  const owner = await cloud.invoke((context) => initOrganisation(context, { organisation: 'simulated' }));
  const direct: Ask = (question) =>
    cloud.api({ ...question, headers: { ...question.headers, 'auth-token': owner?.apiKey } });

  const patience = { trustKeyForMs: KEY_RETENTION_MS / 2, pauseMs: MINUTE_MS, maxTries: 25 };
  const floor = new Floor({ clock, chance, ask: clientLink(nature, direct), ...patience }, broker, direct);
  for (let count = chance.between(1, 3); count > 0; count--)
    await floor.openAccount(`https://${HOST}`, { timeoutMs: chance.pick([1_000, 8_000]) });
  if (chance.odds(0.25)) await floor.demand('POST', '/v1/pretrade-hooks', { url: `https://${HOST}/hook` });
  return floor;
}

async function trade({ clock, chance, faults }: Nature, floor: Floor, broker: Broker): Promise<void> {
  const spanMs = chance.pick([5, 30, 120]) * SECOND_MS;
  const sometime = (act: () => unknown): Promise<unknown> => clock.sleep(chance.between(0, spanMs)).then(act);
  const blind = (): void => {
    broker.blindUntilMs = clock.nowMs() + chance.between(SECOND_MS, 2 * KEY_RETENTION_MS);
  };
  await Promise.all([
    ...Array.from({ length: 24 }, () => sometime(() => floor.trade())),
    ...Array.from({ length: chance.between(0, 4) }, () => sometime(() => floor.moveMarket())),
    chance.odds(0.2) && sometime(() => floor.halt(chance.between(0, spanMs / 5))),
    faults.strike('venue', 0.05, 'long outage of lookups') && sometime(blind),
  ]);
}
