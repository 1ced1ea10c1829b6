import { inject } from 'vitest';
import { exchange } from '../../lambdas/platform/http-exchange.ts';
import { gate, serve } from './helpers.ts';

const cancelled = (body, Code) => ({
  __type: 'com.amazonaws.dynamodb.v20120810#TransactionCanceledException',
  CancellationReasons: JSON.parse(body).TransactItems.map((_, index) => ({ Code: index === 0 ? Code : 'None' })),
});

/** Answers that real DynamoDB gives and DynamoDB Local never does. */
const ANSWERS = {
  conflict: ({ operation, body }) => [
    400,
    operation === 'TransactWriteItems'
      ? cancelled(body, 'TransactionConflict')
      : { __type: 'com.amazonaws.dynamodb.v20120810#TransactionConflictException' },
  ],
  accepted: () => [200, {}],
  unavailable: () => [500, { __type: 'com.amazonaws.dynamodb.v20120810#InternalServerError' }],
  throttle: ({ body }) => [400, cancelled(body, 'ThrottlingError')],
  unprocessed: ({ body }) => [200, { Responses: {}, UnprocessedKeys: JSON.parse(body).RequestItems }],
};

/**
 * Sits between the product and the real DynamoDB Local. It records each call, and spoils those that a rule matches:
 * `{ operation, having: [texts], where(body), fault, times }`. A fault is `drop_request`, `drop_reply`, a name in `ANSWERS`, or
 * a function that is awaited before the call goes on.
 */
export async function dynamoDbProxy() {
  const upstream = inject('dynamodbUrl');
  const calls = [];
  const rules = new Set();

  const server = await serve(async ({ headers }, body, response) => {
    const caller = /Credential=[0-9a-f]{32}(\w+)/.exec(headers.authorization)?.[1];
    const call = { operation: headers['x-amz-target'].split('.')[1], body, caller };
    if (call.operation !== 'GetRecords') calls.push(call);
    const rule = [...rules].find(
      ({ operation, having, where, struck, times }) =>
        struck < times && operation === call.operation && having.every((text) => body.includes(text)) && where(body),
    );
    if (rule) rule.struck++;
    const answer = (status, text) =>
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(text);

    if (rule?.fault === 'drop_request') return response.destroy();
    if (typeof rule?.fault === 'function') await rule.fault();
    else if (rule?.fault in ANSWERS) {
      const [status, document] = ANSWERS[rule.fault](call);
      return answer(status, JSON.stringify(document));
    }
    const { authorization, 'content-type': type, 'x-amz-target': target } = headers;
    const real = await exchange({
      url: upstream,
      method: 'POST',
      body,
      timeoutMs: 60_000,
      headers: { authorization, 'content-type': type, 'x-amz-target': target },
    });
    return rule?.fault === 'drop_reply' || real.kind !== 'answered'
      ? response.destroy()
      : answer(real.status, real.body);
  });

  return {
    ...server,
    calls,
    spoil(rule) {
      const armed = { having: [], where: () => true, times: 1, struck: 0, ...rule, clear: () => rules.delete(armed) };
      rules.add(armed);
      return armed;
    },
    /** Keeps the next matching call from DynamoDB until it is released. */
    hold(rule) {
      const [reached, released] = [gate(), gate()];
      const fault = () => {
        reached.open();
        return released.opened;
      };
      this.spoil({ ...rule, fault });
      return { reached: reached.opened, release: released.open };
    },
  };
}
