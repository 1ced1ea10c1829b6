import { randomUUID } from 'node:crypto';
import { startContender } from './contender.ts';
import { type Call, startCountingProxy } from './counting-proxy.ts';
import { functionOf, orderEvent, type Rig } from './rig.ts';

/** The very calls that Orderonce made for one order and its retry, each time under another key. */
export async function recordedCalls({ stack, venue }: Rig, accountId: string): Promise<() => [object, object]> {
  const proxy = await startCountingProxy(stack.dynamodbUrl);
  const { bundleFolder, env } = functionOf(stack, 'Api');
  const recorded = await startContender(bundleFolder, { ...env, AWS_ENDPOINT_URL_DYNAMODB: proxy.url });
  await recorded.run(Array(2).fill(orderEvent(stack, accountId, 0)));
  recorded.stop();
  await proxy.stop();

  // The first call is made once in an instance's life.
  const [read, commit, settle, ...retry] = proxy.calls.slice(1) as [Call, Call, Call, ...Call[]];
  const [hash = '', serial = '', token = ''] = [/K#([^"]+)/, /O#(\w+)/, /Token":"([^"]+)/].map(
    (form) => form.exec(commit.body)?.[1],
  );
  const trade = { method: 'POST', url: venue.url, headers: {}, body: '{}', timeoutMs: 5_000 };
  return () => {
    const unique = randomUUID();
    const again = ({ headers, body }: Call): object => ({
      ...trade,
      url: stack.dynamodbUrl,
      headers,
      body: body.replaceAll(hash, unique).replaceAll(serial, unique.slice(-22)).replace(token, unique),
    });
    return [[again(read), again(commit), trade, again(settle)], retry.map(again)];
  };
}
