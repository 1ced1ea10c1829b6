import { beforeAll, expect, test } from 'vitest';
import { synthesize, Template } from '../../lib/local/template.ts';
import { recordedAwsCalls, resourceName } from '../support/aws-calls.ts';
import { scratchFolder } from '../support/helpers.ts';

// A local run enforces no IAM. This runs after all other files, and holds what the functions did against their roles.

/** Lambda itself does these under a function's role: it writes the log, polls the stream and files what it gives up on. */
const BY_LAMBDA = /^(logs:|sqs:|dynamodb:(DescribeStream|GetRecords|GetShardIterator|ListStreams)$)/;

let granted;
beforeAll(async () => {
  const template = new Template(await synthesize(scratchFolder(), {}), { url: '', tableSuffix: 'x' });
  const policies = template.resources('AWS::IAM::Policy').map(({ properties }) => properties);
  granted = template.resources('AWS::Lambda::Function').flatMap(({ id, properties }) =>
    policies
      .filter(({ Roles }) => Roles.includes(properties.Role))
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
      .flatMap(({ Action, Resource }) =>
        [Action]
          .flat()
          .filter((action) => !BY_LAMBDA.test(action))
          .flatMap((action) => [Resource].flat().map((resource) => `${id} ${action} ${resourceName(resource)}`)),
      ),
  );
});

test('no function did anything that its role does not allow', () => {
  expect([...recordedAwsCalls()].filter((call) => !granted.includes(call))).toEqual([]);
});

test('no role allows anything that its function never did', () => {
  const recorded = recordedAwsCalls();
  expect(granted.length).toBeGreaterThan(0);
  expect(granted.filter((call) => !recorded.has(call))).toEqual([]);
});
