import { randomUUID } from 'node:crypto';
import type { FunctionProperties } from '../lib/local/local-function.ts';
import type { LocalStack } from '../lib/local/local-stack.ts';

/** A function of the running stack: where its bundle is, and the environment that it runs in. */
export function functionOf(stack: LocalStack, name: string): { bundleFolder: string; env: Record<string, string> } {
  const resources = stack.template.resources<FunctionProperties>('AWS::Lambda::Function');
  const resource = resources.find(({ id }) => id.includes(`${name}Function`));
  if (!resource) throw new Error(`The stack has no ${name} function`);
  const env = {
    ...stack.awsEnvironment,
    ...resource.properties.Environment?.Variables,
    AWS_LAMBDA_FUNCTION_NAME: name,
  };
  return { bundleFolder: resource.assetPath, env };
}

export async function newAccount({ url, apiKey }: LocalStack, baseUrl: string): Promise<string> {
  const venue = { type: 'metatrader', baseUrl, accountId: randomUUID(), token: randomUUID() };
  const response = await fetch(`${url}/v1/accounts`, {
    method: 'POST',
    headers: { 'auth-token': apiKey },
    body: JSON.stringify({ name: 'bench', venue }),
  });
  if (!response.ok) throw new Error(await response.text());
  return ((await response.json()) as { id: string }).id;
}

/** As much of a gateway event as the function reads. Each has a key of its own. */
export const apiEvent = ({ apiKey }: LocalStack, routeKey: string, parts: object): object => ({
  routeKey,
  rawPath: '/v1/',
  rawQueryString: '',
  headers: { 'auth-token': apiKey, 'idempotency-key': randomUUID(), 'x-actor': 'bench' },
  requestContext: { requestId: randomUUID() },
  ...parts,
});
