import { readFileSync } from 'node:fs';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, inject } from 'vitest';
import { createKeyring } from '../../lambdas/core/keyring.ts';
import { localAwsConfig } from '../../lib/local/local-aws-config.ts';
import { startLocalStack } from '../../lib/local/local-stack.ts';
import { client, deskOf, newKey } from './desk.ts';
import { dynamoDbProxy } from './dynamodb-proxy.ts';
import { eventually, http, scratchFolder, serve } from './helpers.ts';
import { rawTable } from './raw-table.ts';

/** The whole stack from its template and bundles, with a proxy in front of DynamoDB. */
export async function startWorld(settings = {}, dataDirectory = scratchFolder()) {
  const dynamo = await dynamoDbProxy();
  const stack = await startLocalStack({
    port: 0,
    dataDirectory,
    dynamodbUrl: dynamo.url,
    settings: { functionTimeoutSeconds: '12', ...settings },
  });
  const idOf = (type, part) => stack.template.resources(type).find(({ id }) => id.includes(part)).id;
  const tableName = idOf('AWS::DynamoDB::Table', 'OrderonceTable');
  const table = rawTable(inject('dynamodbUrl'), tableName);
  const invoke = (name, event = {}) => stack.invoke(idOf('AWS::Lambda::Function', `${name}Function`), event);
  const api = client(stack.url, stack.apiKey);
  const servers = [];

  async function paperToken(accountId) {
    const { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID: accessKeyId } = stack.awsEnvironment;
    const secrets = new SecretsManagerClient({
      ...localAwsConfig(AWS_ENDPOINT_URL),
      credentials: { accessKeyId, secretAccessKey: 'x' },
    });
    const secret = await secrets.send(
      new GetSecretValueCommand({ SecretId: idOf('AWS::SecretsManager::Secret', 'Paper') }),
    );
    return createKeyring(secret.SecretString).hash('paper-trade', accountId);
  }

  return {
    ...api,
    stack,
    dataDirectory,
    dynamo,
    table,
    tableName,
    invoke,
    paperToken,
    log: () => readFileSync(stack.logFile, 'utf8'),
    executions: (operationId) =>
      [...stack.stateMachines.executions.values()].filter(({ name }) => name.startsWith(operationId)),
    /** Another admin key: of another organisation, unless it is named. */
    newClient: async (organisation = newKey()) => client(stack.url, (await invoke('Init', { organisation })).apiKey),

    /** Waits, without a word to the API, for the stored operation to settle. `sweeping` stands in for the schedule. */
    settledUnaided: (operationId, { sweeping = false } = {}) =>
      eventually(async () => {
        const order = await table.order(operationId);
        if (sweeping && order.progress.state === 'sending' && Date.now() > order.progress.attempt.deadlineMs)
          await invoke('Sweep');
        return ['applied', 'rejected'].includes(order.progress.state) && order;
      }),

    /**
     * A MetaTrader account whose broker is a socket of the test's, in front of a paper account's book.
     * `link.intercept({ path, response, forward })` may take a request over by returning true.
     */
    async wiredDesk(venue = {}) {
      const paper = await api.desk();
      const token = await paperToken(paper.id);
      const link = { intercept: async () => false };
      const handler = async ({ method, url: path, headers }, body, response) => {
        const forward = () =>
          http(method, `${stack.url}/paper${path}`, { body, headers: { 'auth-token': headers['auth-token'] } });
        if (await link.intercept({ path, response, forward })) return;
        const answer = await forward();
        response.writeHead(answer.status).end(answer.text);
      };
      const server = await serve(handler);
      servers.push(server);
      link.down = server.close;
      link.up = async () => servers.push(await serve(handler, server.port));

      const login = { type: 'metatrader', baseUrl: server.url, accountId: paper.id, token };
      const made = await api.post('/v1/accounts', { name: 'wired', venue: { ...login, settleAfterMs: 500, ...venue } });
      return { ...(await deskOf(api, made.body.id, paper.id)), link, login };
    },

    async stop() {
      await stack.stop();
      await Promise.all([dynamo, ...servers].map((server) => server.close()));
    },
  };
}

/** A world that lasts as long as the enclosing suite. */
export function useWorld(settings = {}) {
  const world = {};
  beforeAll(async () => {
    Object.assign(world, await startWorld(settings));
  });
  afterAll(() => world.stop?.());
  return world;
}
