import { devNull } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { orderonce } from '../support/command-line.ts';
import { BUY, client, newKey } from '../support/desk.ts';
import { serve } from '../support/helpers.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld();

/** CloudFormation and Lambda, as far as `init` needs them, in front of the local stack's outputs and functions. */
async function init(...args) {
  const aws = await serve(async ({ url }, body, response) => {
    const functionName = /functions\/(\w+)\/invocations/.exec(url)?.[1];
    if (functionName) return response.end(JSON.stringify(await world.stack.invoke(functionName, JSON.parse(body))));
    if (new URLSearchParams(body).get('StackName') !== 'Orderonce') {
      return response
        .writeHead(400)
        .end(
          '<ErrorResponse><Error><Code>ValidationError</Code><Message>No such stack</Message></Error></ErrorResponse>',
        );
    }
    const outputs = Object.entries(world.stack.template.outputs()).map(
      ([key, value]) => `<member><OutputKey>${key}</OutputKey><OutputValue>${value}</OutputValue></member>`,
    );
    const stacks = `<Stacks><member><Outputs>${outputs.join('')}</Outputs></member></Stacks>`;
    response.end(
      `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`,
    );
  });
  onTestFinished(aws.close);
  return orderonce(['init', ...args], {
    ...world.stack.awsEnvironment,
    AWS_ENDPOINT_URL: aws.url,
    AWS_PROFILE: undefined,
    AWS_CONFIG_FILE: devNull,
  }).ended;
}

test('init makes a key that trades, and a second run adds a key to the same organisation', async () => {
  const first = JSON.parse((await init('--organisation', 'Acme', '--json')).stdout);
  const desk = await client(first.url, first.apiKey).desk();
  const key = newKey();
  expect((await desk.place(BUY, { key })).status).toBe(201);

  const [, url, apiKey] = /URL=(\S+) API_KEY=(\S+)/.exec((await init('--organisation', 'Acme')).stdout);
  expect(apiKey).not.toBe(first.apiKey);
  const retry = await client(url, apiKey).post(`/v1/accounts/${desk.id}/orders`, BUY, { key });
  expect(retry.headers['idempotent-replayed']).toBe('true');
});

test('init names a stack that it cannot read', async () => {
  expect(await init('--stack', 'Typo')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/stack Typo \(No such stack\).*--region/),
  });
});
