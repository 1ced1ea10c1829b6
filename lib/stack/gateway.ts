import { Stack, Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  HttpApi,
  type HttpMethod,
  HttpRoute,
  HttpRouteKey,
  HttpStage,
  LogGroupLogDestination,
  PayloadFormatVersion,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { logGroup } from './handler-function.ts';

/** The route, never the query or a header, so that no key of either kind is in the access log. */
const ACCESS_LOG_LINE = JSON.stringify({
  requestId: '$context.requestId',
  time: '$context.requestTime',
  ip: '$context.identity.sourceIp',
  route: '$context.routeKey',
  status: '$context.status',
  latencyMs: '$context.responseLatency',
  error: '$context.integrationErrorMessage',
});

export const DEFAULT_ROUTE = '$default';

export function httpApi(scope: Construct, requestsPerSecond: number): HttpApi {
  const api = new HttpApi(scope, 'HttpApi', { apiName: 'Orderonce', createDefaultStage: false });
  new HttpStage(scope, 'Stage', {
    httpApi: api,
    autoDeploy: true,
    throttle: { rateLimit: requestsPerSecond, burstLimit: 2 * requestsPerSecond },
    accessLogSettings: {
      destination: new LogGroupLogDestination(logGroup(scope, 'AccessLogs')),
      format: AccessLogFormat.custom(ACCESS_LOG_LINE),
    },
  });
  Validations.of(api).acknowledge({
    id: 'AwsSolutions-APIG4',
    reason: 'Each function checks the API key itself. A cached authorizer would let a revoked key go on trading.',
  });
  return api;
}

/** API Gateway does the routing, and tells the function which key matched. */
export function addRoutes(api: HttpApi, handler: IFunction, routeKeys: Iterable<string>): void {
  const integration = new HttpLambdaIntegration('Integration', handler, {
    payloadFormatVersion: PayloadFormatVersion.VERSION_2_0,
    // One permission for the API: one for each route would outgrow the function's 20 KB policy.
    scopePermissionToRoute: false,
  });
  for (const key of routeKeys) {
    const [method, path] = key.split(' ');
    const routeKey = path ? HttpRouteKey.with(path, method as HttpMethod) : HttpRouteKey.DEFAULT;
    new HttpRoute(api, key, { httpApi: api, routeKey, integration });
    // The permission above is for stage/method/path, and this route's ARN has no method.
    if (!path)
      handler.addPermission('DefaultRoute', {
        principal: new ServicePrincipal('apigateway.amazonaws.com'),
        sourceArn: Stack.of(api).formatArn({ service: 'execute-api', resource: api.apiId, resourceName: `*/${key}` }),
      });
  }
}
