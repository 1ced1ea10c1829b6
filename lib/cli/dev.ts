import { parseArgs } from 'node:util';
import { type LocalStack, startLocalStack } from '../local/local-stack.ts';
import { Misuse } from './exit.ts';
import { exportLine } from './export-line.ts';
import { interruption } from './interruption.ts';

export async function dev(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      port: { type: 'string', default: '4400' },
      data: { type: 'string', default: '.orderonce' },
      'dynamodb-endpoint': { type: 'string' },
      context: { type: 'string', short: 'c', multiple: true, default: [] },
      json: { type: 'boolean', default: false },
    },
  });
  const { port, 'dynamodb-endpoint': dynamodbUrl } = values;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new Misuse(`--port takes a number from 0 to 65535, not "${port}".`);
  if (dynamodbUrl !== undefined && !(/^https?:\/\//.test(dynamodbUrl) && URL.canParse(dynamodbUrl))) {
    throw new Misuse(`--dynamodb-endpoint takes a URL such as http://127.0.0.1:8000, not "${dynamodbUrl}".`);
  }
  const settings = Object.fromEntries(values.context.map(setting));

  const interrupted = interruption();
  const stack = await startLocalStack({ port: Number(port), dataDirectory: values.data, dynamodbUrl, settings });
  try {
    console.log(values.json ? asJson(stack) : greeting(stack));
    const failure = await Promise.race([interrupted, stack.databaseEnded]);
    if (failure) throw failure;
  } finally {
    await stack.stop();
  }
}

function setting(text: string): [name: string, value: string] {
  const [name = '', value] = text.split(/=(.*)/);
  if (value === undefined) throw new Misuse(`-c takes name=value, such as -c routing=workflow, not "${text}".`);
  return [name, value];
}

const asJson = ({ url, apiKey, accountId, dynamodbUrl }: LocalStack): string =>
  JSON.stringify({ url, apiKey, accountId, dynamodbUrl });

const greeting = ({ url, apiKey, accountId, logFile }: LocalStack): string => `
Orderonce is ready at ${url}. Ctrl-C stops it. Its log is ${logFile}.
The console is at ${url}/dashboard.

  ${exportLine(url, apiKey, accountId)}
${accountId ? `\nPlace a paper order. Run the line again, and it still fills only once:\n\n  ${firstOrderCurl(url, apiKey, accountId)}\n` : ''}`;

const firstOrderCurl = (url: string, apiKey: string, accountId: string): string =>
  `curl -i ${url}/v1/accounts/${accountId}/orders -H "Authorization: Bearer ${apiKey}" -H "Idempotency-Key: first-order" -d '{"symbol":"EURUSD","side":"buy","quantity":"0.1"}'`;
