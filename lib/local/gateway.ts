import type { IncomingMessage, RequestListener } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import type { APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { gatewayEvent, type Match } from './gateway-event.ts';
import type { Invoke } from './local-function.ts';
import type { Template } from './template.ts';

/** An HTTP API's own limits. */
export const MAX_HEADER_BYTES = 10_240;
const MAX_PAYLOAD_BYTES = 10 * 1024 * 1024;

export interface GatewayRoute {
  routeKey: string;
  functionName: string;
}

export function routesOf(template: Template): GatewayRoute[] {
  const integrations = template.resources<{ IntegrationUri: string }>('AWS::ApiGatewayV2::Integration');
  return template.resources<{ RouteKey: string; Target: string }>('AWS::ApiGatewayV2::Route').map(({ properties }) => ({
    routeKey: properties.RouteKey,
    functionName:
      integrations.find(({ id }) => properties.Target === `integrations/${id}`)?.properties.IntegrationUri ?? '',
  }));
}

/** Stands in for API Gateway. It does not throttle. */
export function gateway(routes: GatewayRoute[], invoke: Invoke): RequestListener {
  const matchers = routes
    .map((route) => ({ ...route, pattern: patternOf(route.routeKey) }))
    .sort((left, right) => specificity(right.routeKey) - specificity(left.routeKey));

  function find({ method, url = '' }: IncomingMessage): (Match & GatewayRoute) | undefined {
    const line = `${method} ${url.split('?')[0]}`;
    const route = matchers.find(({ pattern }) => pattern.test(line));
    const groups = route?.pattern.exec(line)?.groups;
    const decoded = groups && Object.entries(groups).map(([name, value]) => [name, percentDecode(value)]);
    return route && { ...route, pathParameters: decoded && Object.fromEntries(decoded) };
  }

  async function answer(request: IncomingMessage): Promise<APIGatewayProxyStructuredResultV2> {
    const body = await readPayload(request);
    if (!body) return own(413, 'Request Entity Too Large');
    const match = find(request);
    if (!match) return own(404, 'Not Found');
    return (await invoke(match.functionName, gatewayEvent(request, body, match))) as APIGatewayProxyStructuredResultV2;
  }

  return async (request, response) => {
    const { statusCode = 200, headers, body } = await answer(request).catch(() => own(500, 'Internal Server Error'));
    for (const [name, value] of Object.entries(headers ?? {})) response.setHeader(name, String(value));
    response.statusCode = statusCode;
    response.end(body);
  };
}

const own = (statusCode: number, message: string): APIGatewayProxyStructuredResultV2 => ({
  statusCode,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ message }),
});

const patternOf = (routeKey: string): RegExp =>
  routeKey === '$default'
    ? /^/
    : new RegExp(`^${routeKey.replaceAll('.', '\\.').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);

/** A literal segment beats a variable, and anything beats `$default`. */
const specificity = (routeKey: string): number =>
  routeKey.split('/').filter((segment) => !/^[{$]/.test(segment)).length;

async function readPayload(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_PAYLOAD_BYTES) chunks.push(chunk);
  }
  return bytes <= MAX_PAYLOAD_BYTES ? Buffer.concat(chunks) : undefined;
}
