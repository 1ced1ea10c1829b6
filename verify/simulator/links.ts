import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { awsConfig } from '../../lambdas/platform/aws/config.ts';
import type { Transport } from '../../lambdas/platform/http-exchange.ts';
import { STORE_TIMEOUT_MS } from '../../lambdas/platform/timing.ts';
import { MAX_TRANSIT_MS } from '../broker.ts';
import type { Ask } from '../exchange.ts';
import type { Invocation, Nature } from './invocation.ts';
import type { Command, MemoryDynamoDb } from './memory-dynamodb.ts';
import type { Outside } from './outside.ts';

/** The networks between the parts. A request that has left goes on its way whatever becomes of its sender. */

/** Longer than any function lives, and than a quiet period. */
export const MAX_LATENESS_MS = 45_000;

export const NO_ANSWER = new Error('DynamoDB did not answer');

/** With the SDK's own retries. It forgets a transaction's token between them, which is harsher than the truth. */
export function dynamoDbLink({ clock, chance, faults }: Nature, from: Invocation, to: MemoryDynamoDb): DynamoDBClient {
  async function send(command: Command): Promise<object> {
    for (let attempt = 0; attempt < awsConfig.maxAttempts; attempt++) {
      await from.sleep(chance.between(1, 10));
      const fault = faults.strike('dynamodb', 0.01, 'request lost', 'request late', 'reply lost', 'throttled');
      const deliver = (): Promise<PromiseSettledResult<object>[]> => Promise.allSettled([to.send(command)]);
      if (fault === 'request late') void clock.sleep(chance.between(1, MAX_LATENESS_MS)).then(deliver);
      const [result] = !fault || fault === 'reply lost' ? await deliver() : [];

      await from.sleep(fault ? chance.pick([20, STORE_TIMEOUT_MS]) : chance.between(1, 10));
      if (fault || !result) continue;
      if (result.status === 'rejected') throw result.reason;
      return result.value;
    }
    throw NO_ANSWER;
  }
  return { send } as unknown as DynamoDBClient;
}

/** Which of a function's requests Orderonce makes by itself, and not for a caller's single order or exit. */
export type OwnWork = 'everything' | 'reads';

export function venueLink(
  { clock, chance, faults }: Nature,
  from: Invocation,
  to: Outside,
  ownWork?: OwnWork,
): Transport {
  return async ({ url, timeoutMs, ...request }) => {
    await from.sleep(0);
    const odds = request.method === 'GET' ? 0.003 : 0.02;
    const fault = faults.strike('venue', odds, 'unreachable', 'request lost', 'request late', 'reply lost', 'hang');
    if (fault === 'unreachable') return { kind: 'unsent', cause: fault };

    const transitMs = fault === 'request late' ? chance.between(1, MAX_TRANSIT_MS) : chance.between(1, 50);
    const question = { ...request, path: url.replace(/^\w+:\/\/[^/]+/, '') };
    if (ownWork === 'everything' || (ownWork === 'reads' && request.method === 'GET')) to.noteOwnWork(question);
    if (fault === 'request lost') to.noteLost(question);
    const answer = fault === 'request lost' ? undefined : clock.sleep(transitMs).then(() => to.answer(question));
    const tookMs = fault === 'hang' ? timeoutMs : transitMs + chance.between(1, 50);
    await from.sleep(Math.min(tookMs, timeoutMs));
    if (!answer || tookMs >= timeoutMs || fault === 'reply lost') return { kind: 'lost', cause: 'no answer' };
    const { status, body, headers } = await answer;
    const resetAtMs = Number(headers?.['x-ratelimit-reset']) * 1_000 || undefined;
    return { kind: 'answered', status, body, ...{ resetAtMs } };
  };
}

/** A bot gives up waiting, and its request may still arrive after its retry. */
export function clientLink({ clock, chance, faults }: Nature, to: Ask): Ask {
  return async (question) => {
    const fault = faults.strike('client', 0.04, 'request lost', 'request late', 'reply lost', 'gives up');
    const delayMs = chance.between(1, fault === 'request late' ? MAX_LATENESS_MS : 30);
    const answer = fault === 'request lost' ? undefined : clock.sleep(delayMs).then(() => to(question));
    if (!fault) return answer;
    if (fault === 'reply lost') await answer;
    await clock.sleep(chance.between(1, chance.pick([100, 2_000])));
    return undefined;
  };
}
