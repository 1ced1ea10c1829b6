import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Router } from '../lib/local/router.ts';

export interface Question {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string | undefined>;
  body?: string;
}

export interface Answer {
  status: number;
  headers?: Record<string, unknown>;
  body: string;
}

/** Undefined is silence. */
export type Ask = (question: Question) => Promise<Answer | undefined>;

/** As much of a gateway event as the functions read. */
export function eventFor(route: Router, { method, path, headers = {}, body }: Question): APIGatewayProxyEventV2 {
  const [rawPath = '', rawQueryString = ''] = path.split('?');
  const event = { ...route(method, rawPath), rawPath, rawQueryString, headers, body };
  return { ...event, requestContext: { http: { method } } } as APIGatewayProxyEventV2;
}
