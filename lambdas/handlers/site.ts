import { readFile } from 'node:fs/promises';
import type { APIGatewayProxyHandlerV2 } from 'aws-lambda';
import { SITE_FILES, SITE_HEADERS } from './site-files.ts';

export const handler: APIGatewayProxyHandlerV2 = async ({ routeKey }) => {
  const file = SITE_FILES.get(routeKey);
  if (!file) return { statusCode: 404 };
  const body = await readFile(new URL(file.name, import.meta.url), 'utf8');
  return { statusCode: 200, headers: { ...SITE_HEADERS, 'content-type': file.type }, body };
};
