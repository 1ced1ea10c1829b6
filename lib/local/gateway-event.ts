import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Match } from './router.ts';

const TEXT_TYPE = /^(text\/|application\/(json|xml|javascript))/i;

/** A payload 2.0 event, as an HTTP API builds it. */
export function gatewayEvent(
  request: IncomingMessage,
  body: Buffer,
  { routeKey, pathParameters }: Match,
): APIGatewayProxyEventV2 {
  const [path = '/', rawQueryString = ''] = (request.url ?? '').split(/\?(.*)/);
  const rawPath = percentDecode(path);
  // Node reads header bytes as Latin-1.
  const headers = Object.fromEntries(
    Object.entries(request.headersDistinct).map(([name, values = []]) => [
      name,
      Buffer.from(values.join(','), 'latin1').toString(),
    ]),
  );
  const isBase64Encoded = body.length > 0 && !TEXT_TYPE.test(headers['content-type'] ?? '');
  const now = new Date();

  return {
    version: '2.0',
    routeKey,
    rawPath,
    rawQueryString,
    headers,
    queryStringParameters: rawQueryString ? Object.fromEntries(new URLSearchParams(rawQueryString)) : undefined,
    pathParameters,
    body: body.length > 0 ? body.toString(isBase64Encoded ? 'base64' : 'utf8') : undefined,
    isBase64Encoded,
    requestContext: {
      accountId: '000000000000',
      apiId: 'local',
      domainName: 'localhost',
      domainPrefix: 'localhost',
      http: {
        method: request.method ?? 'GET',
        path: rawPath,
        protocol: `HTTP/${request.httpVersion}`,
        sourceIp: request.socket.remoteAddress ?? '',
        userAgent: headers['user-agent'] ?? '',
      },
      requestId: randomUUID(),
      routeKey,
      stage: '$default',
      time: now.toISOString(),
      timeEpoch: now.getTime(),
    },
  };
}
