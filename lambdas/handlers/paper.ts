import type { APIGatewayProxyHandlerV2 } from 'aws-lambda';
import { systemClock as clock } from '../core/clock.ts';
import { systemRandom as random } from '../core/ids.ts';
import { toGateway } from '../http/reply.ts';
import { handlePaperRequest } from '../paper/paper-api.ts';
import { dynamoClient } from '../store/dynamo-client.ts';
import { dynamoTable } from '../store/dynamo-table.ts';
import { keyringFrom } from '../store/secrets.ts';
import { variable } from './environment.ts';

const table = dynamoTable(dynamoClient(), variable('TABLE_NAME'), clock);
const loadKeyring = keyringFrom(variable('PAPER_SECRET_ARN'));

export const handler: APIGatewayProxyHandlerV2 = async (event) =>
  toGateway(await handlePaperRequest(event, { table, clock, random, keyring: await loadKeyring() }));
