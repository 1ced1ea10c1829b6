import type { IncomingMessage, RequestListener } from 'node:http';
import type { APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { gatewayEvent } from './gateway-event.ts';
import type { Invoke } from './local-function.ts';
import { router } from './router.ts';
import type { Template } from './template.ts';

/** An HTTP API's own limits. */
export const MAX_HEADER_BYTES = 10_240;
const MAX_PAYLOAD_BYTES = 10 * 1024 * 1024;

/** The function that serves each route key. */
export function routesOf(template: Template): Map<string, string> {
  const integrations = template.resources<{ IntegrationUri: string }>('AWS::ApiGatewayV2::Integration');
  const routes = template.resources<{ RouteKey: string; Target: string }>('AWS::ApiGatewayV2::Route');
  return new Map(
    routes.map(({ properties: { RouteKey, Target } }) => [
      RouteKey,
      integrations.find(({ id }) => Target === `integrations/${id}`)?.properties.IntegrationUri ?? '',
    ]),
  );
}

/** Stands in for API Gateway. It does not throttle. */
export function gateway(routes: Map<string, string>, invoke: Invoke): RequestListener {
  const find = router(routes.keys());

  async function answer(request: IncomingMessage): Promise<APIGatewayProxyStructuredResultV2> {
    const body = await readPayload(request);
    if (!body) return own(413, 'Request Entity Too Large');
    const match = find(request.method ?? '', request.url?.split('?')[0] ?? '');
    if (!match) return own(404, 'Not Found');
    const functionName = routes.get(match.routeKey) ?? '';
    return (await invoke(functionName, gatewayEvent(request, body, match))) as APIGatewayProxyStructuredResultV2;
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

async function readPayload(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_PAYLOAD_BYTES) chunks.push(chunk);
  }
  return bytes <= MAX_PAYLOAD_BYTES ? Buffer.concat(chunks) : undefined;
}
