import { exchange, type HttpRequest } from '../../lambdas/platform/http-exchange.ts';

/** Sends requests that were made beforehand, and reads nothing: no SDK, no signing, and none of Orderonce. */
export async function handler(requests: HttpRequest[]): Promise<{ statusCode: number }> {
  for (const request of requests) {
    const answer = await exchange(request);
    if (answer.kind !== 'answered' || answer.status !== 200) return { statusCode: 500 };
  }
  return { statusCode: 201 };
}
