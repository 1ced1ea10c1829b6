import type { Clock } from '../../lambdas/platform/clock.ts';
import type { Heard, Intent } from '../audit/evidence.ts';
import type { View } from '../audit/views.ts';
import type { Chance } from '../chance.ts';
import type { Ask, Question } from '../exchange.ts';
import type { Errand } from './wishes.ts';

export interface Habits {
  clock: Clock;
  chance: Chance;
  ask: Ask;
  /** How long after a key was last known to be open it is surely still live. */
  trustKeyForMs: number;
  /** The longest pause between two tries. */
  pauseMs: number;
  maxTries: number;
}

/**
 * Pursues one errand as bots do, well and badly: it retries, sends twins, reuses the key by mistake, voids it, or walks
 * away. The one thing that it never does is retry under a key that may have expired.
 */
export async function pursue(habits: Habits, accountId: string, errand: Errand, intent: Intent): Promise<void> {
  const { clock, chance, ask } = habits;
  const keyField = errand.keyField && chance.odds(0.3) ? errand.keyField : undefined;
  if (intent.route === 'v1' && chance.odds(0.25))
    intent.sendByMs = clock.nowMs() + chance.pick([3_000, 6_000, 120_000]);
  const body = { ...errand.body, sendBy: intent.sendByMs && new Date(intent.sendByMs).toISOString() };
  const headers = keyField ? {} : { 'idempotency-key': intent.key };
  const request = (members: object): Question => ({
    method: errand.method ?? 'POST',
    path: errand.path,
    headers: { ...headers, prefer: chance.pick(['', '', '', '', '', 'respond-async', 'respond-async', 'wait=3']) },
    body: JSON.stringify({ ...body, ...members, ...(keyField && { [keyField]: intent.key }) }),
  });

  let asked = 0;
  let openAtMs = clock.nowMs();
  async function hear(after: Heard['after'], question: Question): Promise<Heard | undefined> {
    const askedAtMs = clock.nowMs();
    asked++;
    const answer = await ask(question);
    if (!answer || answer.status >= 500) return undefined;
    const view: View = JSON.parse(answer.body);
    if (view.keyExpiresAt === null) openAtMs = Math.max(openAtMs, askedAtMs);
    const replayed = answer.headers?.['idempotent-replayed'] !== undefined;
    const times = { askedAtMs, heardAtMs: clock.nowMs() };
    const heard = { status: answer.status, view, replayed, after, alone: asked === 1, ...times };
    intent.heard.push(heard);
    return heard;
  }

  const twin = (): Promise<unknown> => clock.sleep(chance.between(0, 300)).then(() => hear('request', request({})));
  const loyalty = chance.pick([0, 0.7, 0.99]);
  for (let tries = 0; tries < habits.maxTries && clock.nowMs() < openAtMs + habits.trustKeyForMs; tries++) {
    const [heard] = await Promise.all([hear('request', request({})), chance.odds(0.15) && twin()]);
    if (heard?.view.keyExpiresAt === null && 'side' in body && chance.odds(0.05))
      await hear('misuse', request({ side: body.side === 'buy' ? 'sell' : 'buy' }));
    if (!heard && chance.odds(0.2)) {
      const name = { key: intent.key, accountId: keyField && chance.odds(0.7) ? accountId : undefined };
      await hear('void', { method: 'POST', path: '/v1/idempotency-keys/void', body: JSON.stringify(name) });
    }
    if (!chance.odds(isFinal(heard) ? 0.1 : loyalty)) return;
    await clock.sleep(chance.between(0, Math.min(habits.pauseMs, 500 * 3 ** tries)));
  }
}

const isFinal = (heard: Heard | undefined): boolean =>
  heard !== undefined &&
  heard.view.code !== 'idempotency_in_flight' &&
  heard.view.outcome !== 'pending' &&
  heard.view.outcome !== 'unknown';
